import { z } from "zod";
import type { Inputs } from "../../inputs.ts";
import { readPrompt } from "../../prompt/read-prompt.ts";
import type { Choice, Dialect } from "../dialect.ts";
import { maybe, readBody, seedField, stopField } from "../fields.ts";
import { SSE_WITH_DONE } from "../framing.ts";
import { timingsOf } from "../timings.ts";

const schema = z.object({
  model: maybe(z.string()),
  prompt: z.string(),
  suffix: maybe(z.string()),
  max_tokens: maybe(z.int().min(0)),
  temperature: maybe(z.number().min(0).max(2)),
  top_p: maybe(z.number().min(0).max(1)),
  seed: seedField,
  stop: stopField,
  stream: maybe(z.boolean()),
  ignore_eos: maybe(z.boolean()),
});

/** OpenAI's `POST /v1/completions`. */
export const completions: Dialect = {
  framing: SSE_WITH_DONE,
  error: ({ message, status, field, code }) => ({
    error: { message, type: status < 500 ? "invalid_request_error" : "server_error", param: field ?? null, code },
  }),
  read(json) {
    const body = readBody(schema, json);
    const prompt = readPrompt(body.prompt, body.suffix);
    const inputs: Inputs = {
      prompt,
      sampling: { temperature: body.temperature, topP: body.top_p, seed: body.seed, ignoreEnd: body.ignore_eos },
      defaultTemperature: 1,
      limits: { maxTokens: body.max_tokens ?? (prompt.kind === "continuation" ? 16 : 128), stop: body.stop },
      choices: 1,
    };
    const envelope = ({ id, createdAt, card }: import("../dialect.ts").Reply, text: string, end?: Choice) => ({
      id: `cmpl-${id}`,
      object: "text_completion",
      created: Math.floor(createdAt.getTime() / 1000),
      model: card.name,
      choices: [
        {
          index: 0,
          text,
          logprobs: null,
          finish_reason: end ? (end.finish.reason === "limit" ? "length" : "stop") : null,
        },
      ],
      usage: end && {
        prompt_tokens: end.usage.promptTokens,
        completion_tokens: end.usage.outputTokens,
        total_tokens: end.usage.promptTokens + end.usage.outputTokens,
      },
      timings: end && timingsOf(end.usage),
    });
    return {
      model: body.model,
      inputs: [inputs],
      whole: ([choice], reply) => envelope(reply, choice?.text ?? "", choice),
      stream: body.stream
        ? { text: ({ text }, reply) => [envelope(reply, text)], end: (choice, reply) => [envelope(reply, "", choice)] }
        : undefined,
    };
  },
};
