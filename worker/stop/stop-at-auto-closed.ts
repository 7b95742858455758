import type { Surroundings } from "../../queue/job.ts";
import { Brackets, findAutoClosed } from "../../text/brackets.ts";
import type { Verdict } from "./rule.ts";

/** Ends where the suggestion would close a bracket or quote that is already closed right of the cursor. */
export function stopAtAutoClosed(text: string, { lineStart, lineEnd }: Surroundings): Verdict {
  const closed = findAutoClosed(lineStart, lineEnd);
  if (!closed) return { text };
  const brackets = new Brackets(lineStart);
  for (let at = 0; at < text.length; at++) {
    brackets.read(text.charAt(at));
    if (brackets.owed.length < closed.depth) return { text: text.slice(0, at), finish: { reason: "end" } };
  }
  return { text };
}
