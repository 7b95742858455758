import type { Finish } from "../../queue/job.ts";

export interface Verdict {
  /** What may be sent so far. Later verdicts only add to it. */
  text: string;
  /** Set when nothing after `text` is wanted. */
  finish?: Finish;
}

/** Judges the whole answer so far. Until it is `complete`, a rule holds back what it might yet have to cut. */
export type Rule = (text: string, complete: boolean) => Verdict;
