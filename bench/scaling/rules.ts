import { DEFAULT_TUNING, decide, type Hold, type Tuning } from "../../scaler/policy.ts";
import type { Rule, Scrape } from "./replay.ts";

const BOUNDS = { min: 1, max: 12 };

export const fixedFleet = (workers: number): Rule => ({ initial: workers, replicasAfter: () => workers });

export const onDemand = (tuning: Tuning = DEFAULT_TUNING): Rule => scaled(tuning, ({ demand }) => demand);

export interface QueueTuning {
  /** Waiting requests. */
  perWorker: number;
  holdSeconds: number;
}

/** It goes through the same policy, so only the signal differs. */
export const onQueueLength = ({ perWorker, holdSeconds }: QueueTuning): Rule =>
  scaled({ ...DEFAULT_TUNING, utilization: 1, holdSeconds }, ({ queueLength }) => queueLength / perWorker);

function scaled(tuning: Tuning, signalOf: (scrape: Scrape) => number): Rule {
  let holds: Hold[] | undefined;
  return {
    initial: BOUNDS.min,
    replicasAfter(scrape) {
      const decision = decide({ ...scrape, ...BOUNDS, demand: signalOf(scrape) }, tuning, holds);
      holds = decision.holds;
      return decision.replicas;
    },
  };
}
