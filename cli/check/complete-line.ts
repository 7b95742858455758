import type { Inputs } from "../../gateway/inputs.ts";
import { toTask } from "../../gateway/params.ts";
import type { JobEvent } from "../../queue/job.ts";
import type { Layout } from "../../queue/model-card.ts";
import type { Consumer } from "../../queue/transport.ts";

const MAX_TOKENS = 32;

export interface Suggestion {
  text: string;
  ms: number;
  computedTokens: number;
}

/** The rest of the cursor's line, greedily. Each layout is an owner of its own, so neither gains from the other's cache. */
export async function completeLine(
  worker: Consumer,
  layout: Layout,
  prefix: string,
  suffix: string,
): Promise<Suggestion> {
  const inputs: Inputs = {
    prompt: { kind: "fill-in", prefix, suffix, files: [] },
    sampling: {},
    defaultTemperature: 0,
    limits: { stop: ["\n"] },
    choices: 1,
  };
  const task = toTask(inputs, { ...worker.card, layout }, { stream: false, maxTokens: MAX_TOKENS });
  const suggestion = { text: "", computedTokens: 0 };
  const receive = (event: JobEvent) => {
    if (event.type === "text") suggestion.text += event.text;
    if (event.type === "end") suggestion.computedTokens = event.usage.promptTokens - event.usage.cachedTokens;
  };
  const startMs = performance.now();
  await worker.run({ owner: layout, task }, receive, new AbortController().signal);
  return { ...suggestion, ms: performance.now() - startMs };
}
