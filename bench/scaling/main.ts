import { program } from "commander";
import { compare, tune } from "./compare.ts";
import { ASSUMED, type Outcome } from "./replay.ts";
import { dayOf, halvesOf, readTrace } from "./trace.ts";

const { data } = program
  .description("replay Azure's code-completion trace against the scaling policy")
  .requiredOption("--data <dir>", "a folder that holds azure-llm-trace/AzureLLMInferenceTrace_code.csv")
  .parse()
  .opts<{ data: string }>();

const [first, second] = halvesOf(readTrace(data));
const tuned = tune(first);
console.log(`Assumed: ${JSON.stringify(ASSUMED)}\nBest on the first half: ${JSON.stringify(tuned)}\n`);

const day = dayOf(second);
const slower = { ...ASSUMED, promptTokensPerSecond: ASSUMED.promptTokensPerSecond / 2 };
const faster = { ...ASSUMED, promptTokensPerSecond: ASSUMED.promptTokensPerSecond * 2 };
const rows = [
  ["first half", first, ASSUMED],
  ["second half", second, ASSUMED],
  ["day", day, ASSUMED],
  ["day, prompts read half as fast", day, slower],
  ["day, prompts read twice as fast", day, faster],
  ["day, workers start in 10 minutes", day, { ...ASSUMED, startUpSeconds: 600 }],
] as const;

const cell = ({ gpuMinutes, late, requests, workers }: Outcome & { workers?: number }) =>
  `${gpuMinutes.toFixed(0)}, ${((100 * late) / requests).toFixed(1)}%${workers ? ` (${workers})` : ""}`;
console.log("| GPU-minutes, late | requests | demand | queue length | fixed, as cheap | fixed, as prompt |");
console.log("| --- | --- | --- | --- | --- | --- |");
for (const [name, trace, assumed] of rows) {
  const cells = Object.values(compare(trace, tuned.queue, assumed)).map(cell);
  console.log(`| ${[name, trace.length, ...cells].join(" | ")} |`);
}
