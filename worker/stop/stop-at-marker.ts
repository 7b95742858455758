import type { Verdict } from "./rule.ts";
import { stopAtString } from "./stop-at-string.ts";

/** A marker that the model spells out of ordinary tokens ends the suggestion as its own token would. */
export function stopAtMarker(text: string, complete: boolean, markers: string[]): Verdict {
  const verdict = stopAtString(text, complete, markers);
  return verdict.finish ? { text: verdict.text, finish: { reason: "end" } } : verdict;
}
