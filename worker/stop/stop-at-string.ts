import { holdPartialMatch } from "../../text/patterns.ts";
import type { Verdict } from "./rule.ts";

/** Ends ahead of the first of `strings` to be completed, so that token boundaries cannot change which one counts. */
export function stopAtString(text: string, complete: boolean, strings: string[]): Verdict {
  const [first] = strings
    .map((stopString) => ({ stopString, start: text.indexOf(stopString) }))
    .filter(({ start }) => start >= 0)
    .sort((a, b) => a.start + a.stopString.length - (b.start + b.stopString.length) || a.start - b.start);
  if (first) return { text: text.slice(0, first.start), finish: { reason: "stop", stopString: first.stopString } };
  return { text: complete ? text : holdPartialMatch(text, strings) };
}
