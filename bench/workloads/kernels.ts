import type { Call } from "../clients/http.ts";
import { LINES_ABOVE, LINES_BELOW } from "../clients/llama-plugins.ts";
import { ask } from "../clients/reply.ts";
import { windowAt } from "../data/cursor.ts";
import { sourceFiles } from "../data/source-files.ts";
import { cycle, inTurn, range } from "../lists.ts";
import type { Step } from "../measure/interleave.ts";
import { latency, tokenRate, WORK_DONE } from "../measure/metrics.ts";
import type { Options } from "../options.ts";
import { keyOf, type Workload } from "./workload.ts";

const COLD_CHARACTERS = 3200;
const WARM_CHARACTERS = 320;
const GENERATED_TOKENS = 64;

/** Passages that never overlap, and that differ from the first token on, so that no cache can help. */
function passages(options: Options, length: number): (index: number) => string {
  const code = sourceFiles("cpp", options.seed)
    .map((file) => file.text)
    .join("");
  return (index) => `${index} ${code.slice(index * length, (index + 1) * length)}`;
}

/**
 * A raw prompt has no fill-in stop rules, so both servers write exactly `tokens`. It samples, because a small model's
 * greedy output loops, and a server that drafts would then skip the steps that this is meant to time.
 */
const generate = (options: Options, index: number, prompt: string, tokens: number): Call => ({
  path: "/v1/completions",
  key: keyOf(options, index),
  body: { prompt, max_tokens: tokens, ignore_eos: true, temperature: 1, top_k: 40, top_p: 0.95, min_p: 0, seed: index },
});

/** The first request only pages the model in. */
const coldRequests = (options: Options, description: string, call: (index: number) => Call): Workload => ({
  description,
  slots: 4,
  steps: range(options.blocks + 1).map((index) => ({
    opening: index === 0,
    run: async (server) => [await ask(server, call(index))],
  })),
  metrics: [latency(50), ...WORK_DONE],
});

export function coldPrompt(options: Options): Workload {
  const passage = passages(options, COLD_CHARACTERS);
  return coldRequests(options, "A cold raw prompt, the same tokens for both", (index) =>
    generate(options, index, passage(index), 16),
  );
}

export function coldFile(options: Options): Workload {
  const files = sourceFiles("cpp", options.seed);
  return coldRequests(
    options,
    "The first token of a cold /infill request, in a file larger than the window",
    (index) => {
      const { text } = cycle(files, index);
      const window = windowAt({ text, offset: Math.floor(text.length * 0.7) }, LINES_ABOVE, LINES_BELOW);
      const { above, lineStart, lineEnd, below } = window;
      return {
        path: "/infill",
        key: keyOf(options, index),
        body: { input_prefix: above, prompt: lineStart, input_suffix: lineEnd + below, n_predict: 1, temperature: 0 },
      };
    },
  );
}

/** Warms a new prompt into each slot, one after the other, then generates on `active` evenly spaced ones at once. */
export function generations(options: Options, active: number, slots: number): Workload {
  const passage = passages(options, WARM_CHARACTERS);
  const call = (index: number, tokens: number) => generate(options, index, passage(index), tokens);
  const steps = range(options.blocks).flatMap((block): Step[] => {
    const warm = range(slots).map((slot) => block * slots + slot);
    const busy = warm.filter((_, slot) => slot % (slots / active) === 0);
    return [
      { opening: true, run: (server) => inTurn(warm, (index) => ask(server, call(index, 1))) },
      { run: (server) => Promise.all(busy.map((index) => ask(server, call(index, GENERATED_TOKENS)))) },
    ];
  });
  return {
    description: `${active} generations at once, among ${slots} warm slots`,
    slots,
    steps,
    metrics: [tokenRate, ...WORK_DONE],
  };
}
