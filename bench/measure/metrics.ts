import { sharedLength } from "../../worker/slots/cached-tokens.ts";
import type { Usage } from "../clients/reply.ts";
import type { Block, Run, Sample } from "./interleave.ts";
import { mean, percentile, sum } from "./statistics.ts";

export interface Metric {
  name: string;
  of(run: Run): number;
  /** Without it, the metric describes the work and gets no ratio. */
  better?: "lower" | "higher";
  /** Scores one answer, for counting wins and losses request by request. */
  score?: (sample: Sample) => number;
}

export const samplesOf = (blocks: Block[]): Sample[] => blocks.flatMap((block) => block.samples);
const latencies = (samples: Sample[]) => samples.map((sample) => sample.ms);
const total = (run: Run, clock: "wallMs" | "cpuMs") => sum(run.blocks.map((block) => block[clock]));

export const latency = (percent: number, label?: string): Metric => ({
  name: `${label ?? "latency"} p${percent}, ms`,
  better: "lower",
  of: (run) =>
    percentile(
      latencies(samplesOf(run.blocks).filter((sample) => label === undefined || sample.label === label)),
      percent,
    ),
});

export const meanLatency: Metric = {
  name: "latency mean, ms",
  better: "lower",
  of: (run) => mean(latencies(samplesOf(run.blocks))),
};

export const coldLatency: Metric = {
  name: "first, cold request p50, ms",
  of: (run) => percentile(latencies(samplesOf(run.openings)), 50),
};

/** What the client waited for beyond the time that the engine reports. */
export const addedLatency = (percent: number): Metric => ({
  name: `added p${percent}, ms`,
  of: (run) =>
    percentile(
      samplesOf(run.blocks).map(({ ms, usage }) => ms - (usage.promptMs ?? NaN) - (usage.outputMs ?? NaN)),
      percent,
    ),
});

const rate = (name: string, count: (sample: Sample) => number, clock: "wallMs" | "cpuMs"): Metric => ({
  name,
  better: "higher",
  of: (run) => (1000 * sum(samplesOf(run.blocks).map(count))) / total(run, clock),
});

export const requestRate = rate("requests a second", () => 1, "wallMs");
export const requestRatePerCore = rate("requests a second of CPU time", () => 1, "cpuMs");
export const tokenRate = rate("output tokens a second", ({ usage }) => usage.outputTokens ?? NaN, "wallMs");

const scored = (name: string, score: (sample: Sample) => number): Metric => ({
  name,
  better: "higher",
  score,
  of: (run) => mean(samplesOf(run.blocks).map(score)),
});
const share = (name: string, holds: (sample: Sample) => boolean) => scored(name, (sample) => (holds(sample) ? 100 : 0));

export const arrived = share("arrived before the next keystroke, %", ({ text }) => text.trim() !== "");
export const exactMatch = share("exact match, %", ({ text, expected = "" }) => text.trimEnd() === expected.trimEnd());
/** Forgives a model that writes the right text and runs on. */
export const startsRight = share("starts with the solution, %", ({ text, expected = "" }) =>
  text.startsWith(expected.trimEnd()),
);

const matchingStart = ({ text, expected = "" }: Sample) => expected.slice(0, sharedLength(text, expected));
export const matchingCharacters = scored("characters that match", (sample) => matchingStart(sample).length);
/** Gives nothing for the indent of a wrong line. */
export const matchingCode = scored("of them, not blanks", (sample) => matchingStart(sample).replace(/\s/g, "").length);

/** A stream that was hung up on may report nothing, so these are means over the replies that do. */
const reported = (name: string, field: keyof Usage): Metric => ({
  name,
  of: (run) => mean(samplesOf(run.blocks).flatMap((sample) => sample.usage[field] ?? [])),
});

export const memory: Metric = { name: "peak memory, MB", of: (run) => run.memoryMb };
export const requestCount: Metric = { name: "requests", of: (run) => samplesOf(run.blocks).length };

/** What each server did for a request: a ratio means little unless both read and wrote about as much. */
export const WORK_DONE: Metric[] = [
  reported("prompt tokens", "promptTokens"),
  reported("of them computed", "computedTokens"),
  reported("output tokens", "outputTokens"),
  reported("prefill, ms", "promptMs"),
  reported("decode, ms", "outputMs"),
  { name: "CPU time a request, ms", of: (run) => total(run, "cpuMs") / requestCount.of(run) },
  memory,
  requestCount,
];
