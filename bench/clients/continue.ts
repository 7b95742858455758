import type { Cursor } from "../data/cursor.ts";
import type { Client, Editor } from "./client.ts";
import { events, post } from "./http.ts";
import { type Answer, textOf, type Usage, usageOf } from "./reply.ts";

/** Of its 1,024 tokens Continue gives 30% to the prefix and 20% to the suffix. Code has about 3 characters a token. */
const PREFIX_CHARACTERS = 920;
const SUFFIX_CHARACTERS = 615;
/** After this long, Continue itself hangs up at the first whole line. */
const MODEL_TIMEOUT_MS = 150;

const MARKERS = "endoftext fim_prefix fim_middle fim_suffix fim_pad repo_name file_sep im_start im_end".split(" ");
const STOP = [...MARKERS.map((marker) => `<|${marker}|>`), "/src/", "#- coding: utf-8", "```"];

export const qwenPrompt = (prefix: string, suffix: string): string =>
  `<|fim_prefix|>${prefix}<|fim_suffix|>${suffix}<|fim_middle|>`;

function promptFor({ filename, chunks }: Editor, cursor: Cursor): string {
  // It drops whole lines, from the far ends.
  const { text, offset } = cursor;
  const prefix = text.slice(text.lastIndexOf("\n", offset - PREFIX_CHARACTERS) + 1, offset);
  const suffix = text.slice(offset, text.indexOf("\n", offset + SUFFIX_CHARACTERS) + 1 || undefined);
  const snippets = chunks.map((chunk) => `<|file_sep|>${chunk.filename}\n${chunk.text}`).join("");
  return `<|repo_name|>project\n${snippets}<|file_sep|>${filename}\n${qwenPrompt(prefix, suffix)}`;
}

/**
 * Continue with its llama.cpp provider and a Qwen coder model: it streams, and hangs up at the next keystroke.
 * A suggestion has arrived once a line that is not blank is whole, or the stream has ended. Until then its text is empty.
 */
export const continueDev: Client = {
  name: "Continue",
  choices: 1,
  fires: () => true,

  async suggest(server, editor, cursor, nextKeystroke) {
    const body = {
      model: "qwen2.5-coder",
      prompt: promptFor(editor, cursor),
      stream: true,
      n_predict: 4096,
      temperature: 0.01,
      stop: STOP,
      // Not the plugin's: few streams last until the event that reports their usage.
      timings_per_token: true,
    };
    const started = performance.now();
    const elapsedMs = () => performance.now() - started;
    let text = "";
    let usage: Usage = {};
    let arrivedMs: number | undefined;
    try {
      const response = await post(server, { path: "/completion", key: editor.key, body }, nextKeystroke);
      for await (const event of events(response) as AsyncIterable<Answer>) {
        if (event.error) throw new Error(`${server.name} broke off a stream: ${JSON.stringify(event.error)}`);
        text += textOf(event);
        usage = usageOf(event);
        if (/\S.*\n/.test(text)) arrivedMs ??= elapsedMs();
        if (arrivedMs !== undefined && elapsedMs() > MODEL_TIMEOUT_MS) break;
      }
      arrivedMs ??= elapsedMs();
    } catch (error) {
      if (!nextKeystroke?.aborted) throw error;
    }
    return { ms: arrivedMs ?? elapsedMs(), text: arrivedMs === undefined ? "" : text, usage };
  },
};
