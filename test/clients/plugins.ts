import { expect } from "vitest";
import { PREFIX, qwenPrompt, SUFFIX } from "../gateway/server.ts";

/** A request as a plugin sends it with its default settings, and what the plugin needs of the reply. */
export interface Fixture {
  path: string;
  body: object;
  headers?: Record<string, string>;
  /** What every message has to hold. */
  reads: object;
  /** What the last one has to hold besides. */
  last?: object;
}

const [string, number, boolean] = [String, Number, Boolean].map((type) => expect.any(type));
const integer = expect.toSatisfy(Number.isInteger);
const usage = { prompt_tokens: integer, completion_tokens: integer, total_tokens: integer };
const envelope = { id: string, object: string, created: integer, model: string, usage };
const readsText = { choices: [{ text: string }] };
const readsDelta = { choices: [{ delta: { content: string } }] };
const finishes = { choices: [{ finish_reason: string }] };

const halves = { prompt: PREFIX, suffix: SUFFIX };
const starcoder = `<fim_prefix>${PREFIX}<fim_suffix>${SUFFIX}<fim_middle>`;
const codellama = `<PRE> ${PREFIX} <SUF>${SUFFIX} <MID>`;

const llamaFamily = {
  input_prefix: "import os\n\ndef mean(values):\n",
  prompt: "    total = ",
  input_suffix: SUFFIX,
  n_predict: 128,
  top_k: 40,
  top_p: 0.9,
  samplers: ["top_k", "top_p", "infill"],
  cache_prompt: true,
  stream: false,
  t_max_prompt_ms: 500,
  t_max_predict_ms: 250,
};
const chunks = (time: unknown) => [{ filename: "util.py", text: "def add(a, b):\n    return a + b\n", time }];
const timingKeys = ["prompt", "predicted"].flatMap((phase) =>
  ["n", "ms", "per_token_ms", "per_second"].map((unit) => `timings/${phase}_${unit}`),
);
const flatReply = {
  path: "/infill",
  body: { ...llamaFamily, stop: [], response_fields: ["content", "truncated", "tokens_cached", ...timingKeys] },
  reads: {
    content: string,
    truncated: boolean,
    tokens_cached: integer,
    ...Object.fromEntries(timingKeys.map((key) => [key, number])),
  },
};
const vscodeChoice = {
  content: string,
  tokens_cached: integer,
  timings: { prompt_n: integer, prompt_ms: number, predicted_n: integer, predicted_per_second: number },
  generation_settings: { n_ctx: integer },
};

const continueStop = [
  "<fim_prefix>",
  "<fim_suffix>",
  "<fim_middle>",
  "<file_sep>",
  "<|endoftext|>",
  "</fim_middle>",
].concat(["</code>", "/src/", "#- coding: utf-8", "```"]);
const continueBody = { model: "unknown", stream: true, temperature: 0.01, stop: continueStop };
const continueOllama = {
  model: "unknown",
  keep_alive: 1800,
  options: { temperature: 0.01, num_predict: 4096, stop: continueStop, num_ctx: 8192 },
};

const twinnyPrompt = `<PRE> \n\n# Language: Python (python) \n# File uri: file:///a.py (python) \n${PREFIX} <SUF> ${SUFFIX} <MID>`;
const twinnyBody = { prompt: twinnyPrompt, stream: true, temperature: 0.2, max_tokens: 512 };
const tabbyServer = { model: "m", temperature: 0.1, stream: true };
const EPOCH_MS = 1_780_000_000_000;

export const PLUGINS: Record<string, Fixture> = {
  "llama.vim": {
    ...flatReply,
    headers: { Authorization: "Bearer" },
    body: { ...flatReply.body, model: "", id_slot: 0, n_indent: 4, input_extra: chunks([12, 345]) },
  },
  "llama.qtcreator": { ...flatReply, body: { ...flatReply.body, input_extra: chunks("2026-06-01T12:00:00") } },
  "llama.vscode": {
    path: "/infill",
    body: {
      ...llamaFamily,
      model: "google/gemini-2.5-flash",
      id_slot: 0,
      n_cmpl: 3,
      top_p: 0.99,
      input_extra: chunks(1),
    },
    reads: [vscodeChoice, vscodeChoice, vscodeChoice],
  },
  QodeAssist: {
    path: "/infill",
    body: { model: "m", input_prefix: PREFIX, input_suffix: SUFFIX, max_tokens: 500, temperature: 0.2, stream: true },
    reads: { content: string, stop: boolean },
    last: { stop: true },
  },

  "Continue as llama.cpp": {
    path: "/completion",
    headers: { Authorization: "Bearer undefined" },
    body: { ...continueBody, prompt: starcoder, n_predict: 4096 },
    reads: { content: string },
  },
  "Continue as openai": {
    path: "/v1/completions",
    body: { ...continueBody, prompt: qwenPrompt(), max_tokens: 4096 },
    reads: readsText,
  },
  "Continue as mistral": {
    path: "/v1/fim/completions",
    body: { ...continueBody, prompt: `+++++ a.py \nA = 1\n\n+++++ b.py\n${PREFIX}`, suffix: SUFFIX, max_tokens: 4096 },
    reads: readsDelta,
  },
  "Continue as deepseek": {
    path: "/beta/completions",
    body: { ...continueBody, ...halves, max_tokens: 4096 },
    reads: readsText,
  },
  "Continue as ollama, at first": {
    path: "/api/generate",
    body: { ...continueOllama, prompt: starcoder, raw: true },
    reads: { response: string },
  },
  "Continue as ollama, after its probe": {
    path: "/api/generate",
    body: { ...continueOllama, ...halves },
    reads: { response: string },
  },

  minuet: {
    path: "/v1/completions",
    headers: { Accept: "application/json" },
    body: {
      model: "deepseek-chat",
      prompt: `# language: python\n# indentation: use 4 spaces for a tab\n${PREFIX}`,
      suffix: SUFFIX,
      stream: true,
    },
    reads: readsText,
  },
  "llm-ls": {
    path: "/v1/completions",
    body: { model: "bigcode/starcoder2-15b", prompt: starcoder, stream: false, temperature: 0.2, top_p: 0.95 },
    reads: readsText,
  },
  "cmp-ai": {
    path: "/api/generate",
    body: { model: "codellama:7b-code", prompt: codellama, stream: false, options: { temperature: 0.2 } },
    reads: { response: string, done: true },
  },

  "twinny as ollama": {
    path: "/api/generate",
    headers: { Authorization: "" },
    body: {
      model: "codellama:7b-code",
      prompt: twinnyPrompt,
      stream: true,
      keep_alive: "5m",
      options: { temperature: 0.2, num_predict: 512 },
    },
    reads: { response: string },
  },
  "twinny as llamacpp": { path: "/completion", body: twinnyBody, reads: { content: string } },
  "twinny as lmstudio": { path: "/v1/completions", body: { ...twinnyBody, model: "m" }, reads: readsText },

  "Tabby's editors": {
    path: "/v1/completions",
    body: { language: "python", segments: { prefix: PREFIX, suffix: SUFFIX, filepath: "a.py", clipboard: "x" } },
    reads: { id: string, choices: [{ index: 0, text: string }] },
  },
  "Tabby's server as llama.cpp": {
    path: "/completion",
    body: {
      ...tabbyServer,
      prompt: qwenPrompt(),
      n_predict: 64,
      seed: EPOCH_MS,
      penalty_last_n: 0,
      presence_penalty: 0,
    },
    reads: { content: string, stop: boolean },
  },
  "Tabby's server as vllm": {
    path: "/v1/completions",
    body: { ...tabbyServer, prompt: qwenPrompt(), suffix: null, max_tokens: 64, presence_penalty: 0 },
    reads: readsText,
    last: finishes,
  },
  "Tabby's server as mistral": {
    path: "/v1/fim/completions",
    body: { ...tabbyServer, ...halves, max_tokens: 64, random_seed: EPOCH_MS },
    reads: readsDelta,
    last: finishes,
  },
  "Tabby's server as ollama": {
    path: "/api/generate",
    body: {
      ...tabbyServer,
      prompt: qwenPrompt(),
      template: "{{ .Prompt }}",
      images: [],
      system: null,
      options: { num_predict: 64, seed: EPOCH_MS | 0, repeat_last_n: 0, temperature: 0.1, top_k: null },
    },
    reads: { model: string, created_at: string, response: string, done: boolean },
  },

  "Zed as open_ai_compatible_api": {
    path: "/v1/completions",
    body: { model: "qwen", prompt: qwenPrompt(), max_tokens: 64, stop: ["<|endoftext|>", "<|file_separator|>"] },
    reads: { ...envelope, ...readsText },
  },
  "Zed as ollama": {
    path: "/api/generate",
    body: {
      model: "qwen",
      prompt: qwenPrompt(),
      raw: true,
      stream: false,
      options: { num_predict: 64, temperature: 0.2 },
    },
    reads: { response: string, created_at: string },
  },
  "Zed as codestral": {
    path: "/v1/fim/completions",
    body: { model: "codestral-latest", prompt: PREFIX, max_tokens: 350, temperature: 0.2, top_p: 1, stream: false },
    reads: { ...envelope, choices: [{ index: 0, message: { role: string, content: string }, finish_reason: string }] },
  },

  "ProxyAI as Custom OpenAI": {
    path: "/v1/completions",
    body: { model: "gpt-3.5-turbo-instruct", ...halves, temperature: 0.2, max_tokens: 24, stream: false },
    reads: readsText,
  },
  "ProxyAI as Ollama": {
    path: "/api/generate",
    body: { model: "m", ...halves, raw: true, stream: false, options: { num_predict: 128, temperature: 0.4 } },
    reads: { response: string },
  },
};
