import { vim } from "../clients/llama-plugins.ts";
import * as metrics from "../measure/metrics.ts";
import { mean } from "../measure/statistics.ts";
import type { Options } from "../options.ts";
import { typing } from "./typing.ts";
import type { Workload } from "./workload.ts";

const EDITORS = 8;

/** Judged by the outcome, so a request that reached the right worker but had to start over counts as cold. */
const followUps = (what: string, holds: (computed: number, prompt: number) => boolean): metrics.Metric => ({
  name: `follow-ups that compute ${what}, %`,
  of: (run) =>
    mean(
      metrics
        .samplesOf(run.blocks)
        .map(({ usage }) => (holds(usage.computedTokens ?? NaN, usage.promptTokens ?? NaN) ? 100 : 0)),
    ),
});
const WARM_SHARES = [
  followUps("64 tokens at most", (computed) => computed <= 64),
  followUps("half of the prompt at most", (computed, prompt) => computed <= prompt / 2),
];

export function teamTyping(options: Options): Workload {
  const workload = typing(options, { client: vim, source: "mixed", editors: EDITORS, stride: 1, requests: 16 });
  // The rest would describe one process of several.
  const ofWholeFleet = workload.metrics.filter(({ name }) => !/CPU|memory/.test(name));
  return { ...workload, metrics: ofWholeFleet.toSpliced(1, 0, ...WARM_SHARES) };
}
