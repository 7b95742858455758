import { z } from "zod";
import { readPreformatted } from "../../prompt/preformatted.ts";
import { readFillIn } from "../../prompt/read-prompt.ts";
import type { Choice, Dialect, Reply } from "../dialect.ts";
import { readBody, seedField, unsupported } from "../fields.ts";
import { SSE_WITH_DONE } from "../framing.ts";
import { describeError, envelope, finishReason, truncatedOf, usageOf } from "../openai/reply.ts";
import { commonFields, commonInputs } from "../openai/request.ts";

const schema = commonFields.extend({ prompt: z.string(), random_seed: seedField, n: unsupported(1) });

/** Mistral's `POST /v1/fim/completions`. It always fills in: Zed leaves an empty suffix out. */
export const fim: Dialect = {
  framing: SSE_WITH_DONE,
  status: ({ code, status }) => (code === "invalid_request" ? 422 : status),
  error: (error) => ({
    object: "error",
    ...describeError(error),
    detail: error.field && [{ loc: ["body", error.field], msg: error.message, type: "value_error" }],
  }),
  read(json) {
    const body = readBody(schema, json);
    const preformatted = body.suffix === undefined ? readPreformatted(body.prompt) : undefined;
    const inputs = commonInputs(body, preformatted ?? readFillIn(body.prompt, body.suffix ?? ""));
    return {
      model: body.model,
      inputs: [{ ...inputs, sampling: { ...inputs.sampling, seed: body.random_seed } }],
      whole: (choices, reply) => ({
        ...envelope("chat.completion", reply),
        choices: choices.map(({ text, finish }) => ({
          index: 0,
          message: { role: "assistant", content: text },
          finish_reason: finishReason(finish),
        })),
        ...totals(choices),
      }),
      stream: body.stream ? stream : undefined,
    };
  },
};

const totals = (choices: Choice[]) => ({ usage: usageOf(choices), truncated: truncatedOf(choices) });

const chunk = (reply: Reply, content: string, reason: string | null) => ({
  ...envelope("chat.completion.chunk", reply),
  choices: [{ index: 0, delta: { content }, finish_reason: reason }],
});

const stream = {
  text: ({ text }: { text: string }, reply: Reply) => [chunk(reply, text, null)],
  // Tabby needs a `content` in the finishing chunk too.
  end: (choice: Choice, reply: Reply) => [{ ...chunk(reply, "", finishReason(choice.finish)), ...totals([choice]) }],
};
