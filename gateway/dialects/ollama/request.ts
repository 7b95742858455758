import { z } from "zod";
import { type Inputs, SUGGESTION_TOKENS } from "../../inputs.ts";
import { readFillIn, readPrompt } from "../../prompt/read-prompt.ts";
import { ANY_OBJECT, grammarOfSchema, schemaField } from "../constraint-fields.ts";
import { alternativesField, flagField, maybe, modelField, stopField, unsupported } from "../fields.ts";
import { penaltiesOf, samplingFields } from "../llama/request.ts";

/** Ollama's sampling options are llama.cpp's. The rest, such as `num_ctx`, set up a model that is loaded already. */
const optionFields = samplingFields.extend({ num_predict: maybe(z.int()), stop: stopField, tfs_z: unsupported(1) });

export const generateFields = z.object({
  model: modelField,
  prompt: maybe(z.string()),
  suffix: maybe(z.string()),
  stream: flagField,
  options: maybe(optionFields),
  logprobs: flagField,
  top_logprobs: alternativesField,
  // Tabby sends the template that changes nothing.
  template: unsupported("{{ .Prompt }}"),
  system: unsupported(),
  context: unsupported(),
  images: unsupported(),
  format: maybe(z.preprocess((value) => (value === "json" ? ANY_OBJECT : value || undefined), schemaField.optional())),
  think: unsupported(false),
});

const NO_OPTIONS = optionFields.parse({});

export function toInputs(body: z.output<typeof generateFields>): Inputs {
  const { options = NO_OPTIONS } = body;
  const prompt = promptOf(body.prompt ?? "", body.suffix);
  const { num_predict = prompt.kind === "fill-in" ? SUGGESTION_TOKENS : -1 } = options;
  return {
    prompt,
    sampling: {
      temperature: options.temperature,
      topK: options.top_k,
      topP: options.top_p,
      minP: options.min_p,
      seed: options.seed,
      logprobs: body.logprobs ? (body.top_logprobs ?? 0) : undefined,
      ...penaltiesOf(options),
    },
    defaultTemperature: 0.8,
    limits: { maxTokens: num_predict > 0 ? num_predict : undefined, stop: options.stop },
    choices: 1,
    grammar: body.format && grammarOfSchema("format", body.format),
  };
}

/** Ollama's own client sends an empty suffix for none, so that one may still come with a formatted prompt. */
function promptOf(text: string, suffix: string | undefined): Inputs["prompt"] {
  const prompt = readPrompt(text, suffix || undefined);
  return prompt.kind === "continuation" && suffix === "" ? readFillIn(text, "") : prompt;
}
