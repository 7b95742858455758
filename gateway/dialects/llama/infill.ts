import { z } from "zod";
import { MAX_CONTEXT_FILES, UNNAMED_FILE } from "../../inputs.ts";
import type { Dialect } from "../dialect.ts";
import { listOf, maybe, readBody } from "../fields.ts";
import { SSE } from "../framing.ts";
import { llamaError, llamaExchange } from "./reply.ts";
import { commonFields } from "./request.ts";

const schema = commonFields.extend({
  input_prefix: z.string(),
  /** The cursor's line up to the cursor. */
  prompt: maybe(z.string()),
  input_suffix: z.string(),
  input_extra: maybe(listOf(z.object({ text: z.string(), filename: maybe(z.string()) }), MAX_CONTEXT_FILES)),
});

/** llama.cpp's `POST /infill`. */
export const infill: Dialect = {
  framing: SSE,
  error: llamaError,
  read(json) {
    const body = readBody(schema, json);
    const files = (body.input_extra ?? []).map(({ text, filename = UNNAMED_FILE }) => ({ path: filename, text }));
    const prefix = body.input_prefix + (body.prompt ?? "");
    return llamaExchange(body, [{ kind: "fill-in", prefix, suffix: body.input_suffix, files }]);
  },
};
