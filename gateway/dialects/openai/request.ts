import { z } from "zod";
import { invalidField, MAX_BODY_BYTES } from "../../http-error.ts";
import { type Inputs, SUGGESTION_TOKENS } from "../../inputs.ts";
import { constraintFields, grammarOf } from "../constraint-fields.ts";
import {
  alternativesField,
  biasesByIdField,
  choicesField,
  flagField,
  maybe,
  modelField,
  rangeField,
  readBody,
  seedField,
  stopField,
  unsupported,
} from "../fields.ts";
import { promptsField, readWrittenPrompt } from "../prompts-field.ts";

const CONTINUATION_TOKENS = 16;
const MAX_ECHOED_CHARACTERS = MAX_BODY_BYTES;

/** The fields that Mistral's route has too. */
export const commonFields = z.object({
  model: modelField,
  suffix: maybe(z.string()),
  max_tokens: maybe(z.int().min(0)),
  temperature: rangeField(0, 2),
  top_p: rangeField(0, 1),
  presence_penalty: rangeField(-2, 2),
  frequency_penalty: rangeField(-2, 2),
  stop: stopField,
  stream: flagField,
  repetition_penalty: unsupported(1),
  repeat_penalty: unsupported(1),
  typical_p: unsupported(1),
  mirostat: unsupported(0),
  min_tokens: unsupported(0),
  stop_token_ids: unsupported(),
  ...constraintFields.shape,
});

/** The further fields that the chat route has too. */
export const extendedFields = z.object({
  n: choicesField,
  logit_bias: maybe(biasesByIdField),
  seed: seedField,
  stream_options: maybe(z.object({ include_usage: flagField })),
  // Other servers' extensions.
  ignore_eos: flagField,
  top_k: maybe(z.int().min(-1)),
  min_p: rangeField(0, 1),
});

const schema = commonFields.extend(extendedFields.shape).extend({
  // OpenAI reads `null` as the start of a new document.
  prompt: z.preprocess((value) => (value === null ? "" : value), promptsField),
  best_of: choicesField,
  echo: flagField,
  logprobs: alternativesField,
});

export type CompletionRequest = z.output<typeof schema> & { n: number; best_of: number };

export function readRequest(json: unknown): CompletionRequest {
  const body = readBody(schema, json);
  const { n = 1, best_of = n, stream, echo } = body;
  const hasTokens = body.prompt.some(Array.isArray);
  if (best_of < n) throw invalidField("best_of", "must not be less than n");
  if (best_of > n && stream) throw invalidField("best_of", "cannot be streamed");
  if (body.suffix !== undefined && hasTokens) throw invalidField("suffix", "needs a prompt of text, not of token ids");
  if (echo && body.logprobs !== undefined) throw invalidField("echo", "is not supported together with logprobs");
  if (echo && stream && hasTokens) throw invalidField("echo", "cannot be streamed for a prompt of token ids");
  if (echo && n * body.prompt.reduce((sum, { length }) => sum + length, 0) > MAX_ECHOED_CHARACTERS) {
    throw invalidField("echo", `may repeat at most ${MAX_ECHOED_CHARACTERS} characters, over all choices`);
  }
  return { ...body, n, best_of };
}

export function toInputs(body: CompletionRequest): Inputs[] {
  const grammar = grammarOf(body);
  return body.prompt.map((written) => {
    const inputs = commonInputs(body, readWrittenPrompt(written, body.suffix), grammar);
    const sampling = {
      ...inputs.sampling,
      ...extendedSampling(body),
      // The best are chosen by their log-probabilities.
      logprobs: body.logprobs ?? (body.best_of > body.n ? 0 : undefined),
    };
    return { ...inputs, sampling, choices: body.best_of, returnPrompt: body.echo && Array.isArray(written) };
  });
}

export const extendedSampling = (body: z.output<typeof extendedFields>): Inputs["sampling"] => ({
  topK: body.top_k === -1 ? 0 : body.top_k,
  minP: body.min_p,
  seed: body.seed,
  ignoreEnd: body.ignore_eos,
  logitBias: body.logit_bias,
});

export function commonInputs(
  body: z.output<typeof commonFields>,
  prompt: Inputs["prompt"],
  grammar = grammarOf(body),
): Inputs {
  const maxTokens = body.max_tokens ?? (prompt.kind === "fill-in" ? SUGGESTION_TOKENS : CONTINUATION_TOKENS);
  return {
    prompt,
    sampling: {
      temperature: body.temperature,
      topP: body.top_p,
      presencePenalty: body.presence_penalty,
      frequencyPenalty: body.frequency_penalty,
      penaltyTokens: Number.MAX_SAFE_INTEGER,
      penalisePrompt: false,
    },
    defaultTemperature: 1,
    limits: { maxTokens, stop: body.stop },
    choices: 1,
    grammar,
  };
}
