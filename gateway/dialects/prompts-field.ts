import { z } from "zod";
import type { Continuation, Inputs } from "../inputs.ts";
import { readPrompt } from "../prompt/read-prompt.ts";

const MAX_PROMPTS = 16;
const MAX_TEXTS_AMONG_TOKENS = 256;

/** Text, or token ids that may have text among them. */
export type WrittenPrompt = string | (string | number)[];

const isText = (value: unknown) => typeof value === "string";

// Checked by hand, since a prompt may hold a great many ids.
const isPrompt = (value: unknown): value is WrittenPrompt =>
  isText(value) ||
  (Array.isArray(value) &&
    value.length > 0 &&
    value.every((piece) => isText(piece) || Number.isInteger(piece)) &&
    value.filter(isText).length <= MAX_TEXTS_AMONG_TOKENS);

/** llama.cpp's wrapper, which counts only without the media that it exists for. */
const wrapped = z.strictObject({ prompt_string: z.string() });
const unwrap = (value: unknown) => (isText(value) ? value : (wrapped.safeParse(value).data?.prompt_string ?? value));

/** One prompt or several. An array that holds a token id is one prompt. */
export const promptsField = z.unknown().transform((value, context) => {
  const batch: unknown[] = Array.isArray(value) && !value.some(Number.isInteger) ? value : [value];
  const prompts = batch.length <= MAX_PROMPTS ? batch.map(unwrap) : [];
  if (prompts.length > 0 && prompts.every(isPrompt)) return prompts;
  context.addIssue(`must be a string, an array of token ids, or an array of 1 to ${MAX_PROMPTS} of those`);
  return z.NEVER;
});

export function readWrittenPrompt(prompt: WrittenPrompt, suffix?: string): Inputs["prompt"] {
  if (isText(prompt)) return readPrompt(prompt, suffix);
  const pieces: Continuation["pieces"] = [];
  for (const piece of prompt) {
    const last = pieces.at(-1);
    if (isText(piece)) pieces.push(piece);
    else if (Array.isArray(last)) last.push(piece);
    else pieces.push([piece]);
  }
  return { kind: "continuation", pieces };
}
