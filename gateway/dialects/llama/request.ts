import { z } from "zod";
import type { Sampling } from "../../../queue/job.ts";
import type { Inputs } from "../../inputs.ts";
import { constraintFields, grammarOf } from "../constraint-fields.ts";
import {
  alternativesField,
  biasesByIdField,
  choicesField,
  flagField,
  listOf,
  MAX_BIASES,
  maybe,
  modelField,
  rangeField,
  seedField,
  shortText,
  stopField,
  unsupported,
} from "../fields.ts";

const lengthField = maybe(z.int().min(-1));
const MAX_NAMES = 64;
const BANNED = -1000;

const SAMPLER_OF_LETTER: Record<string, string> = {
  k: "top_k",
  p: "top_p",
  m: "min_p",
  t: "temperature",
  i: "infill",
  e: "penalties",
};
const samplersField = z.preprocess(
  (value) =>
    typeof value === "string" && value.length <= MAX_NAMES
      ? Array.from(value, (letter) => SAMPLER_OF_LETTER[letter] ?? letter)
      : value,
  listOf(shortText, MAX_NAMES),
);

const biasPairsField = listOf(
  z.tuple([z.int(), z.union([z.number().min(BANNED).max(100), z.literal(false).transform(() => BANNED)])]),
  MAX_BIASES,
);

/** As in llama.cpp, a value out of range is clamped. */
const clamped = (schema: z.ZodNumber, most: number) =>
  maybe(schema.transform((value) => Math.min(most, Math.max(0, value))));

export const samplingFields = z.object({
  temperature: clamped(z.number(), Infinity),
  top_k: clamped(z.int(), Infinity),
  top_p: clamped(z.number(), 1),
  min_p: clamped(z.number(), 1),
  seed: seedField,
  // Beyond these, the engine's 32-bit logits would overflow.
  repeat_penalty: rangeField(0.01, 100),
  presence_penalty: rangeField(-100, 100),
  frequency_penalty: rangeField(-100, 100),
  repeat_last_n: lengthField,
  typical_p: unsupported(1),
  mirostat: unsupported(0),
});

/** The fields that llama.cpp's completion routes share. Any others are ignored, `id_slot` among them. */
export const commonFields = samplingFields.extend({
  model: modelField,
  stream: flagField,
  n_predict: lengthField,
  max_completion_tokens: lengthField,
  max_tokens: lengthField,
  n_indent: maybe(z.int().min(0)),
  t_max_predict_ms: maybe(z.number()),
  stop: stopField,
  n_cmpl: choicesField,
  n: choicesField,
  response_fields: maybe(listOf(shortText, MAX_NAMES)),
  return_tokens: flagField,
  samplers: maybe(samplersField),
  ignore_eos: flagField,
  logit_bias: maybe(
    z.union([biasPairsField, biasesByIdField], { error: "must be pairs or a map of token ids and biases" }),
  ),
  n_probs: alternativesField,
  logprobs: alternativesField,
  post_sampling_probs: unsupported(false),
  top_n_sigma: unsupported(-1, 0),
  xtc_probability: unsupported(0),
  dynatemp_range: unsupported(0),
  adaptive_target: unsupported(-1),
  dry_multiplier: unsupported(0),
  ...constraintFields.shape,
  grammar_lazy: unsupported(false),
  lora: unsupported(),
});

export type CommonFields = z.output<typeof commonFields>;

const DEFAULTS = { temperature: 0.8, topK: 40, topP: 0.95, minP: 0.05 };

export const lengthOf = (body: CommonFields) => body.n_predict ?? body.max_completion_tokens ?? body.max_tokens ?? -1;

export function toInputs(body: CommonFields, prompts: Inputs["prompt"][]): Inputs[] {
  const maxTokens = lengthOf(body);
  const fields = body.response_fields;
  const grammar = grammarOf(body);
  return prompts.map((prompt) => ({
    prompt,
    grammar,
    sampling: samplingOf(body, prompt.kind === "fill-in"),
    defaultTemperature: DEFAULTS.temperature,
    limits: {
      maxTokens: maxTokens === -1 ? undefined : maxTokens,
      stop: body.stop,
      minIndent: body.n_indent,
      maxPredictMs: body.t_max_predict_ms && body.t_max_predict_ms > 0 ? body.t_max_predict_ms : undefined,
    },
    choices: body.n_cmpl ?? body.n ?? 1,
    returnPrompt: fields?.includes("prompt"),
  }));
}

export function penaltiesOf(body: z.output<typeof samplingFields>): Partial<Sampling> {
  return {
    repeatPenalty: body.repeat_penalty,
    presencePenalty: body.presence_penalty,
    frequencyPenalty: body.frequency_penalty,
    penaltyTokens: body.repeat_last_n === -1 ? Number.MAX_SAFE_INTEGER : body.repeat_last_n,
  };
}

/** As in llama.cpp, a stage that `samplers` leaves out does not run. */
function samplingOf(body: CommonFields, fillIn: boolean): Partial<Sampling> {
  const { samplers, temperature, top_k, top_p, min_p } = body;
  const runs = (stage: string) => samplers?.includes(stage) ?? true;
  const draw = {
    temperature: runs("temperature") ? (temperature ?? DEFAULTS.temperature) : 1,
    topK: runs("top_k") ? (top_k ?? DEFAULTS.topK) : 0,
    topP: runs("top_p") ? (top_p ?? DEFAULTS.topP) : 1,
    minP: runs("min_p") ? (min_p ?? DEFAULTS.minP) : 0,
    stopWhenUnsure: samplers?.includes("infill"),
  };
  const draws = !fillIn || [samplers, temperature, top_k, top_p, min_p].some((value) => value !== undefined);
  return {
    ...(runs("penalties") && penaltiesOf(body)),
    ...(draws && draw),
    seed: body.seed,
    ignoreEnd: body.ignore_eos,
    logitBias: body.logit_bias,
    logprobs: (body.n_probs ?? body.logprobs) || undefined,
  };
}
