import type { Dialect } from "../dialect.ts";
import { readBody } from "../fields.ts";
import { SSE } from "../framing.ts";
import { promptsField, readWrittenPrompt } from "../prompts-field.ts";
import { llamaError, llamaExchange } from "./reply.ts";
import { commonFields } from "./request.ts";

const schema = commonFields.extend({ prompt: promptsField });

/** llama.cpp's `POST /completion`. */
export const completion: Dialect = {
  framing: SSE,
  error: llamaError,
  read(json) {
    const body = readBody(schema, json);
    const prompts = body.prompt.map((prompt) => readWrittenPrompt(prompt));
    return llamaExchange(body, prompts);
  },
};
