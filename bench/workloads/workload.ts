import type { Step } from "../measure/interleave.ts";
import type { Metric } from "../measure/metrics.ts";
import type { Options } from "../options.ts";

export interface Workload {
  description: string;
  /** How many prompts each server gets room for. */
  slots: number;
  steps: Step[];
  /** The headline comes first. */
  metrics: Metric[];
}

/** Midfill keeps caches by key, so by default each editor has its own, as each person in a team would. */
export const keyOf = (options: Options, editor: number | string): string =>
  options.sharedKey ? "team" : `editor-${editor}`;
