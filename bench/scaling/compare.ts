import { DEFAULT_TUNING, type Tuning } from "../../scaler/policy.ts";
import { type Assumptions, type Outcome, type Rule, replay } from "./replay.ts";
import { fixedFleet, onDemand, onQueueLength, type QueueTuning } from "./rules.ts";
import type { TracedRequest } from "./trace.ts";

const HOLDS_SECONDS = [120, 300, 600, 900];
const LATE_SHARE = 0.1;

/** The cheapest candidate with at most a tenth late. If there is none, the one with the fewest late. */
function best<Candidate>(trace: TracedRequest[], candidates: Candidate[], ruleOf: (candidate: Candidate) => Rule) {
  const excess = ({ late, requests }: Outcome) => Math.max(0, late / requests - LATE_SHARE);
  return candidates
    .map((candidate) => ({ candidate, ...replay(trace, ruleOf(candidate)) }))
    .reduce((a, b) => ((excess(b) - excess(a) || b.gpuMinutes - a.gpuMinutes) < 0 ? b : a)).candidate;
}

/** Both signals get a grid of the same size, and the same test. */
export function tune(trace: TracedRequest[]): { demand: Tuning; queue: QueueTuning } {
  const utilizations = [0.2, 0.3, 0.4, 0.5, 0.6, 0.8];
  const lengths = [0.25, 0.5, 1, 2, 5, 10];
  const grid = HOLDS_SECONDS.map((holdSeconds) => ({
    demand: utilizations.map((utilization) => ({ ...DEFAULT_TUNING, utilization, holdSeconds })),
    queue: lengths.map((perWorker) => ({ perWorker, holdSeconds })),
  }));
  return {
    demand: best(
      trace,
      grid.flatMap(({ demand }) => demand),
      onDemand,
    ),
    queue: best(
      trace,
      grid.flatMap(({ queue }) => queue),
      onQueueLength,
    ),
  };
}

/** The default policy beside the queue rule, the fixed fleet nearest in cost, and the smallest one that is no later. */
export function compare(trace: TracedRequest[], queue: QueueTuning, assumed?: Assumptions) {
  const demand = replay(trace, onDemand(), assumed);
  const fixed = (workers: number) => ({ workers, ...replay(trace, fixedFleet(workers), assumed) });
  const one = fixed(1);
  let asPrompt = one;
  while (asPrompt.late > demand.late) asPrompt = fixed(asPrompt.workers + 1);
  return {
    demand,
    queue: replay(trace, onQueueLength(queue), assumed),
    asCheap: fixed(Math.round(demand.gpuMinutes / one.gpuMinutes)),
    asPrompt,
  };
}
