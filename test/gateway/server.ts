import { basename } from "node:path";
import { afterAll } from "vitest";
import { startMidfill } from "../support/midfill.ts";
import { tinyModel } from "../support/tiny-model.ts";

const MODEL = await tinyModel();
export const MODEL_NAME = basename(MODEL, ".gguf");
/** The tiny model never ends by itself, so every answer that names no length has this one. */
const MAX_TOKENS = 24;

export const PREFIX = "import os\n\ndef mean(values):\n    total = ";
export const SUFFIX = "\n    return total / len(values)\n";
export const qwenPrompt = (prefix = PREFIX, suffix = SUFFIX) =>
  `<|fim_prefix|>${prefix}<|fim_suffix|>${suffix}<|fim_middle|>`;

/** One `midfill serve` for all the tests of a file. */
export async function serveTinyModel(maxTokens = MAX_TOKENS) {
  const flags = ["--model", MODEL, "--context-size", "2048", "--max-tokens", `${maxTokens}`];
  const midfill = await startMidfill("serve", flags);
  afterAll(() => midfill.stop());
  return Object.assign(clientOf(midfill.url), { midfill });
}

export function clientOf(url: string) {
  /** Posts `body`, or gets the path when there is none. A string goes as it is. */
  async function send(path: string, body?: unknown, headers: Record<string, string> = {}) {
    const payload = typeof body === "string" ? body : JSON.stringify(body);
    const response = await fetch(
      url + path,
      body === undefined ? { headers } : { method: "POST", headers, body: payload },
    );
    const raw = await response.text();
    const type = response.headers.get("content-type")?.split(";")[0];
    const messages = messagesOf(raw, type);
    const text = messages.map(textOf).join("");
    return { status: response.status, headers: response.headers, type, raw, messages, json: messages.at(-1), text };
  }
  const infill = (fields = {}) => send("/infill", { input_prefix: PREFIX, input_suffix: SUFFIX, ...fields });
  return { url, send, infill };
}

/** A stream's messages, or the one of a reply that is not streamed. */
function messagesOf(raw: string, type: string | undefined) {
  if (type === "text/event-stream") return (raw.match(/(?<=^data: )\{.*/gm) ?? []).map((line) => JSON.parse(line));
  return type?.endsWith("json")
    ? raw
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line))
    : [];
}

function textOf(message): string {
  const choice = message.choices?.[0];
  return message.content ?? message.response ?? choice?.text ?? (choice?.delta ?? choice?.message)?.content ?? "";
}
