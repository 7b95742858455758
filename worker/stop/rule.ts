import type { Finish } from "../../queue/job.ts";

export interface Verdict {
  /** What may be sent so far. Later verdicts only add to it. */
  text: string;
  /** Set when nothing after `text` is wanted. */
  finish?: Finish;
}

/** Judges the whole answer so far. Until it is `complete`, a rule holds back what it might yet have to cut. */
export type Rule = (text: string, complete: boolean) => Verdict;

/** `text` without the longest ending that could grow into one of `strings`. */
export function holdPartialMatch(text: string, strings: string[]): string {
  let held = 0;
  for (const string of strings) {
    for (let length = Math.min(string.length - 1, text.length); length > held; length--) {
      if (text.endsWith(string.slice(0, length))) held = length;
    }
  }
  return text.slice(0, text.length - held);
}
