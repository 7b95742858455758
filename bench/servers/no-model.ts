import { KNOWN_FAMILIES } from "../../families/known.ts";
import type { ModelCard } from "../../queue/model-card.ts";
import type { RunJob } from "../../queue/transport.ts";
import { cycle } from "../lists.ts";

/** Of a worker that has no model. */
export const card: ModelCard = {
  fingerprint: "instant",
  pool: "default",
  name: "instant",
  family: cycle(KNOWN_FAMILIES, 0),
  layout: "typed-last",
  stillWindows: true,
  contextTokens: 8192,
  vocabularySize: 1,
  slots: 64,
  device: "none",
  fileBytes: 0,
};

const usage = {
  promptTokens: 0,
  cachedTokens: 0,
  promptMs: 0,
  outputTokens: 1,
  outputMs: 0,
  waitMs: 0,
  typedThrough: 0,
  truncated: false,
};

export const answerAtOnce: RunJob = async (_job, emit) => {
  emit({ type: "text", choice: 0, text: "1;", tokens: [0] });
  emit({ type: "end", choice: 0, finish: { reason: "end" }, usage });
};
