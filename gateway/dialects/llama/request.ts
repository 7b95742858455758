import { z } from "zod";
import type { Sampling } from "../../../queue/job.ts";
import type { Inputs } from "../../inputs.ts";
import { biasesByIdField, choicesField, maybe, seedField, stopField, unsupported } from "../fields.ts";

const lengthField = maybe(z.int().min(-1));
const logprobsField = maybe(z.int().min(0).max(20));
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
  (value) => (typeof value === "string" ? Array.from(value, (letter) => SAMPLER_OF_LETTER[letter] ?? letter) : value),
  z.array(z.string()),
);

const biasPairsField = z
  .array(z.tuple([z.int(), z.union([z.number().min(BANNED).max(100), z.literal(false).transform(() => BANNED)])]))
  .max(1024);

/** The fields that llama.cpp's completion routes share. Any others are ignored, `id_slot` among them. */
export const commonFields = z.object({
  model: maybe(z.string()),
  stream: maybe(z.boolean()),
  n_predict: lengthField,
  max_completion_tokens: lengthField,
  max_tokens: lengthField,
  n_indent: maybe(z.int().min(0)),
  t_max_predict_ms: maybe(z.number()),
  stop: stopField,
  n_cmpl: choicesField,
  n: choicesField,
  response_fields: maybe(z.array(z.string())),
  return_tokens: maybe(z.boolean()),
  samplers: maybe(samplersField),
  temperature: maybe(z.number()),
  top_k: maybe(z.int()),
  top_p: maybe(z.number()),
  min_p: maybe(z.number()),
  seed: seedField,
  repeat_penalty: maybe(z.number().positive()),
  repeat_last_n: maybe(z.int().min(-1)),
  presence_penalty: maybe(z.number()),
  frequency_penalty: maybe(z.number()),
  ignore_eos: maybe(z.boolean()),
  logit_bias: maybe(
    z.union([biasPairsField, biasesByIdField], { error: "must be pairs or a map of token ids and biases" }),
  ),
  n_probs: logprobsField,
  logprobs: logprobsField,
  post_sampling_probs: unsupported(false),
  typical_p: unsupported(1),
  top_n_sigma: unsupported(-1, 0),
  xtc_probability: unsupported(0),
  dynatemp_range: unsupported(0),
  mirostat: unsupported(0),
  adaptive_target: unsupported(-1),
  dry_multiplier: unsupported(0),
  grammar: unsupported(""),
  json_schema: unsupported(),
  lora: maybe(z.array(z.unknown()).max(0, { error: "is not supported" })),
});

export type CommonFields = z.output<typeof commonFields>;

const DEFAULTS = { temperature: 0.8, topK: 40, topP: 0.95, minP: 0.05 };

export function toInputs(body: CommonFields, prompt: Inputs["prompt"]): Inputs {
  const maxTokens = body.n_predict ?? body.max_completion_tokens ?? body.max_tokens;
  const fields = body.response_fields;
  return {
    prompt,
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
  };
}

/** As in llama.cpp, values out of range are clamped, and a stage that `samplers` leaves out does not run. */
function samplingOf(body: CommonFields, fillIn: boolean): Partial<Sampling> {
  const { samplers, temperature, top_k, top_p, min_p } = body;
  const runs = (stage: string) => samplers?.includes(stage) ?? true;
  const share = (value: number) => Math.min(1, Math.max(0, value));
  const penalties = {
    repeatPenalty: body.repeat_penalty,
    presencePenalty: body.presence_penalty,
    frequencyPenalty: body.frequency_penalty,
    penaltyTokens: body.repeat_last_n === -1 ? Number.MAX_SAFE_INTEGER : body.repeat_last_n,
  };
  const draw = {
    temperature: runs("temperature") ? Math.max(0, temperature ?? DEFAULTS.temperature) : 1,
    topK: runs("top_k") ? Math.max(0, top_k ?? DEFAULTS.topK) : 0,
    topP: runs("top_p") ? share(top_p ?? DEFAULTS.topP) : 1,
    minP: runs("min_p") ? share(min_p ?? DEFAULTS.minP) : 0,
    stopWhenUnsure: samplers?.includes("infill"),
  };
  const draws = !fillIn || [samplers, temperature, top_k, top_p, min_p].some((value) => value !== undefined);
  return {
    ...(runs("penalties") && penalties),
    ...(draws && draw),
    seed: body.seed,
    ignoreEnd: body.ignore_eos,
    logitBias: body.logit_bias,
    logprobs: (body.n_probs ?? body.logprobs) || undefined,
  };
}
