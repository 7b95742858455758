import { cycle } from "../lists.ts";
import type { Run } from "./interleave.ts";
import { type Metric, samplesOf } from "./metrics.ts";
import { blockBootstrap, type SignTest, signTest } from "./statistics.ts";

export interface Figure {
  value: number;
  /** How many times better than the baseline. */
  ratio?: number;
  interval?: [number, number];
  paired?: SignTest;
}

/** One figure for each run. The first run is the baseline of the others. */
export function compare(metric: Metric, runs: Run[]): Figure[] {
  const baseline = cycle(runs, 0);
  const { better, score } = metric;
  const ratio = (run: Run, base: Run) =>
    better === "higher" ? metric.of(run) / metric.of(base) : metric.of(base) / metric.of(run);

  return runs.map((run) => {
    const value = metric.of(run);
    if (run === baseline || !better) return { value };
    return {
      value,
      ratio: ratio(run, baseline),
      interval: blockBootstrap(run.blocks.length, (drawn) => ratio(redrawn(run, drawn), redrawn(baseline, drawn))),
      paired: score && signTest(samplesOf(run.blocks).map(score), samplesOf(baseline.blocks).map(score)),
    };
  });
}

const redrawn = (run: Run, drawn: number[]): Run => ({ ...run, blocks: drawn.map((at) => cycle(run.blocks, at)) });
