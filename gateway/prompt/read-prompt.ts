import type { FillIn, Inputs } from "../inputs.ts";
import { readPrefixedContext } from "./prefixed-context.ts";
import { readPreformatted } from "./preformatted.ts";

/** What a `prompt` means. With a suffix, even an empty one, it is the text ahead of the cursor. */
export function readPrompt(prompt: string, suffix?: string): Inputs["prompt"] {
  if (suffix !== undefined) return readFillIn(prompt, suffix);
  return readPreformatted(prompt) ?? { kind: "continuation", pieces: [prompt] };
}

export function readFillIn(prompt: string, suffix: string): FillIn {
  return { ...readPrefixedContext(prompt), kind: "fill-in", suffix };
}
