import { indentOf, windowAt } from "../data/cursor.ts";
import type { Server } from "../servers/server.ts";
import type { Client, Editor } from "./client.ts";
import { ask } from "./reply.ts";

export const LINES_ABOVE = 256;
export const LINES_BELOW = 64;
const MOST_CHARACTERS_RIGHT_OF_CURSOR = 8;

interface Plugin {
  name: string;
  choices: number;
  fields: (indent: number, isBlank: boolean) => object;
  warmUpFields: object;
  chunkTime: unknown;
}

/**
 * llama.vim and llama.vscode wait for each answer. Their own suggestion cache and their speculative requests are left
 * out: both depend on the replies, so the servers would no longer get the same requests.
 */
function llamaPlugin({ name, choices, fields, warmUpFields, chunkTime }: Plugin): Client {
  const infill = (server: Server, { key, index, chunks }: Editor, body: object, signal?: AbortSignal) =>
    ask(
      server,
      {
        path: "/infill",
        key,
        body: {
          // The plugins all send 0, which would make llama-server run a whole team through one slot.
          id_slot: index * choices,
          input_extra: chunks.map((chunk) => ({ ...chunk, time: chunkTime })),
          cache_prompt: true,
          stream: false,
          ...body,
        },
      },
      signal,
    );

  return {
    name,
    choices,
    fires: (cursor) => windowAt(cursor).lineEnd.length <= MOST_CHARACTERS_RIGHT_OF_CURSOR,

    async suggest(server, editor, cursor, hangUp) {
      const { above, lineStart, lineEnd, below } = windowAt(cursor, LINES_ABOVE, LINES_BELOW);
      const isBlank = (lineStart + lineEnd).trim() === "";
      const reply = await infill(
        server,
        editor,
        {
          input_prefix: above,
          prompt: isBlank ? "" : lineStart,
          input_suffix: `${isBlank ? "" : lineEnd}${below}\n`,
          n_predict: 128,
          top_k: 40,
          samplers: ["top_k", "top_p", "infill"],
          t_max_prompt_ms: 500,
          ...fields(indentOf(lineStart + lineEnd).length, isBlank),
        },
        hangUp,
      );
      // A blank line is sent as an empty one, so the reply carries the indent.
      return isBlank && reply.text.startsWith(lineStart)
        ? { ...reply, text: reply.text.slice(lineStart.length) }
        : reply;
    },

    warmUp: (server, editor) =>
      infill(server, editor, {
        input_prefix: "",
        prompt: "",
        input_suffix: "",
        n_predict: 0,
        samplers: [],
        t_max_prompt_ms: 1,
        t_max_predict_ms: 1,
        ...warmUpFields,
      }),
  };
}

const VIM_RESPONSE_FIELDS = [
  "content",
  "truncated",
  "tokens_cached",
  ...["prompt", "predicted"].flatMap((phase) =>
    ["n", "ms", "per_token_ms", "per_second"].map((unit) => `timings/${phase}_${unit}`),
  ),
  // Not the plugin's: it is here to report the prompt's length.
  "tokens_evaluated",
];

const vimStoppingAt = (name: string, stop: string[]) =>
  llamaPlugin({
    name,
    choices: 1,
    fields: (indent, isBlank) => ({
      model: "",
      n_indent: isBlank ? 0 : indent,
      top_p: 0.9,
      t_max_predict_ms: 250,
      stop,
      response_fields: VIM_RESPONSE_FIELDS,
    }),
    warmUpFields: { model: "", temperature: 0, response_fields: [""] },
    chunkTime: [0, 0],
  });

export const vim = vimStoppingAt("llama.vim", []);
export const vimOneLine = vimStoppingAt("llama.vim set to one line", ["\n"]);

const VSCODE_CHOICES = 3;

export const vscode = llamaPlugin({
  name: "llama.vscode",
  choices: VSCODE_CHOICES,
  fields: (indent) => ({
    model: "google/gemini-2.5-flash",
    n_cmpl: VSCODE_CHOICES,
    n_indent: indent || undefined,
    top_p: 0.99,
    t_max_predict_ms: 500,
  }),
  warmUpFields: {},
  chunkTime: 0,
});
