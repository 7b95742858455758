import { describe, expect, test } from "vitest";
import { MODEL_NAME, PREFIX, qwenPrompt, SUFFIX, serveTinyModel } from "./server.ts";

const { send, infill } = await serveTinyModel(200);
const LENGTH = 12;
const { text: suggestion } = await infill({ n_predict: LENGTH });
const halves = { prompt: PREFIX, suffix: SUFFIX };
const starcoderPrompt = `<fim_prefix>${PREFIX}<fim_suffix>${SUFFIX}<fim_middle>`;
const tokenize = async (content: string) => (await send("/tokenize", { content })).json.tokens;

describe.each([
  ["/infill", { input_prefix: "import os\n\n", prompt: PREFIX.slice(11), input_suffix: SUFFIX }, "}\n\n"],
  ["/completion", { prompt: qwenPrompt(), temperature: 0 }, "}\n\n"],
  ["/completions", { prompt: starcoderPrompt }, "}\n\n"],
  ["/v1/completions", halves, "\n\ndata: [DONE]\n\n"],
  ["/v1/completions", { prompt: starcoderPrompt, suffix: null }, "\n\ndata: [DONE]\n\n"],
  ["/beta/completions", halves, "\n\ndata: [DONE]\n\n"],
  ["/v1/fim/completions", halves, "\n\ndata: [DONE]\n\n"],
  ["/api/generate", { ...halves, raw: true }, "}\n"],
  ["/api/generate", { prompt: starcoderPrompt, suffix: "" }, "}\n"],
])("%s with %j", (path, fields, ending) => {
  const body = { ...fields, model: "any/other-model", max_tokens: LENGTH, options: { num_predict: LENGTH } };

  test("gives the same suggestion as every other route, and names the model that answered", async () => {
    const reply = await send(path, { ...body, stream: false });
    expect(suggestion).not.toBe("");
    expect(reply).toMatchObject({ status: 200, type: "application/json", text: suggestion });
    expect(reply.json.model).toBe(MODEL_NAME);
  });

  test("streams it in pieces", async () => {
    const reply = await send(path, { ...body, stream: true });
    expect(reply.text).toBe(suggestion);
    expect(reply.type).toBe(path === "/api/generate" ? "application/x-ndjson" : "text/event-stream");
    expect(reply.messages.length).toBeGreaterThan(2);
    expect(reply.raw.slice(-ending.length)).toBe(ending);
  });
});

describe("llama.cpp's routes", () => {
  const promptOf = async (fields) =>
    (await infill({ ...fields, n_predict: 1, response_fields: ["prompt"] })).json.prompt;

  test("lay out input_extra as a repository, with the cursor's line as code", async () => {
    const input_extra = [{ filename: "a.h", text: "int a();\n" }];
    expect(await promptOf({ input_extra, input_prefix: "", prompt: "int b = ", input_suffix: ";" })).toBe(
      "<|repo_name|>myproject\n<|file_sep|>a.h\nint a();\n<|file_sep|>filename\n" +
        "<|fim_prefix|><|fim_suffix|>;<|fim_middle|>int b = ",
    );
  });

  test("never take the prompt of /infill for a layout", async () => {
    const prompt = "<fim_prefix>a<fim_suffix>b<fim_middle>";
    expect(await promptOf({ input_prefix: "", prompt })).toContain(prompt);
  });

  test("warm the cache with n_predict 0, and report the hit", async () => {
    const fields = { input_prefix: "warm = 1\n".repeat(30) };
    const warmUp = (await infill({ ...fields, n_predict: 0 })).json;
    const { timings, tokens_evaluated } = (await infill({ ...fields, n_predict: 2 })).json;
    expect(warmUp).toMatchObject({ content: "", tokens_predicted: 0 });
    expect(warmUp.timings.prompt_n).toBeGreaterThan(100);
    expect(timings.prompt_n).toBeLessThan(5);
    expect(timings.cache_n + timings.prompt_n).toBe(tokens_evaluated);
  });

  test("keep only response_fields, as flat keys", async () => {
    const response_fields = ["content", "timings/predicted_n", "missing/key", "constructor"];
    expect((await infill({ n_predict: LENGTH, response_fields })).json).toEqual({
      content: suggestion,
      "timings/predicted_n": LENGTH,
    });
  });

  test("cut at a stop string and name it", async () => {
    const stop = suggestion.slice(3, 6);
    expect((await infill({ stop })).json).toMatchObject({
      content: suggestion.split(stop)[0],
      stop_type: "word",
      stopping_word: stop,
    });
  });

  test.each([{ n_indent: 50 }, { t_max_predict_ms: 0.0001 }])("end at a line break with %j", async (limit) => {
    const fields = { prompt: "x = ", temperature: 0, n_predict: 60, logit_bias: [[10, 6]] };
    const [whole, cut] = [await send("/completion", fields), await send("/completion", { ...fields, ...limit })];
    expect(cut.text.length).toBeLessThan(whole.text.length);
    expect(whole.text.slice(cut.text.trimEnd().length)).toMatch(/^\s*\n/);
  });

  test("answer several prompts and choices with an array", async () => {
    const { json } = await send("/completion", { prompt: ["a", { prompt_string: "b" }], n_cmpl: 2, n_predict: 2 });
    expect(json.map(({ index }) => index)).toEqual([0, 1, 2, 3]);
  });

  test("read text and token ids in one prompt", async () => {
    const prompt = [...(await tokenize("def ")), "f(", ...(await tokenize("x"))];
    const { json } = await send("/completion", { prompt, n_predict: 1, response_fields: ["prompt"] });
    expect(json.prompt).toBe("def f(x");
  });

  test("list each token's probabilities with n_probs", async () => {
    const { json } = await send("/completion", { prompt: "a", temperature: 0, n_predict: 3, n_probs: 2 });
    expect(json.completion_probabilities.map(({ token }) => token).join("")).toBe(json.content);
    expect(json.completion_probabilities[0].top_logprobs).toHaveLength(2);
  });

  test("tokenise, with markers as tokens unless told otherwise", async () => {
    expect(await tokenize("<|fim_prefix|>")).toHaveLength(1);
    const plain = await send("/tokenize", { content: "<|fim_prefix|>", parse_special: false });
    expect(plain.json.tokens.length).toBeGreaterThan(1);
    expect((await send("/tokenize", { content: "aé", with_pieces: true })).json.tokens).toEqual([
      { id: 97, piece: "a" },
      { id: 0xc3, piece: [0xc3] },
      { id: 0xa9, piece: [0xa9] },
    ]);
    expect((await send("/tokenize", {})).json).toEqual({ tokens: [] });
  });
});

describe("OpenAI's route", () => {
  const complete = (fields) => send("/v1/completions", { prompt: "def f(", temperature: 0, max_tokens: 6, ...fields });
  const textsOf = async (fields) => (await complete(fields)).json.choices.map(({ text }) => text);
  const sampled = { temperature: 2, seed: 7 };

  test("writes 16 tokens for a plain prompt, 128 for a fill-in, and never more than the gateway allows", async () => {
    const lengthOf = async (fields) => (await complete({ ...sampled, ...fields })).json.usage.completion_tokens;
    expect(await lengthOf({ max_tokens: null })).toBe(16);
    expect(await lengthOf({ max_tokens: null, suffix: "" })).toBe(128);
    expect(await lengthOf({ max_tokens: 4096 })).toBe(200);
  });

  test("numbers the choices through all prompts, and counts each prompt once", async () => {
    const [[a], [b]] = [await textsOf({ prompt: "a" }), await textsOf({ prompt: "bb" })];
    const { choices, usage } = (await complete({ prompt: ["a", "bb"], n: 2 })).json;
    expect(a).not.toBe(b);
    expect(choices).toMatchObject([a, a, b, b].map((text, index) => ({ index, text, finish_reason: "length" })));
    expect(usage).toMatchObject({ prompt_tokens: 3, completion_tokens: 24, total_tokens: 27 });
  });

  test("reads token ids as it reads their text", async () => {
    const tokens = await tokenize("def f(");
    const [text] = await textsOf({});
    expect(await textsOf({ prompt: [tokens, tokens] })).toEqual([text, text]);
    expect(await textsOf({ prompt: tokens, echo: true })).toEqual([`def f(${text}`]);
  });

  test.each([false, true])("echoes the prompt once (stream: %s)", async (stream) => {
    expect((await complete({ echo: true, stream })).text).toBe(`def f(${(await complete({})).text}`);
    expect((await complete({ echo: true, stream, max_tokens: 0 })).text).toBe("def f(");
  });

  test("repeats its choices for one seed, and only for that", async () => {
    const texts = await textsOf({ ...sampled, n: 3 });
    expect(new Set(texts).size).toBe(3);
    expect(await textsOf({ ...sampled, n: 3 })).toEqual(texts);
    expect(await textsOf({ ...sampled, n: 3, seed: 8 })).not.toEqual(texts);
  });

  test("reports log-probabilities with offsets, streamed or not", async () => {
    const [{ text, logprobs }] = (await complete({ logprobs: 2 })).json.choices;
    const { messages } = await complete({ logprobs: 2, stream: true });
    expect(logprobs.text_offset[0]).toBe("def f(".length);
    logprobs.tokens.forEach((token, index) => {
      expect(`def f(${text}`.startsWith(token, logprobs.text_offset[index])).toBe(true);
      expect(Object.keys(logprobs.top_logprobs[index])).toHaveLength(2);
      expect(Math.max(...Object.values(logprobs.top_logprobs[index]))).toBe(logprobs.token_logprobs[index]);
    });
    expect(messages.flatMap(({ choices }) => choices[0].logprobs?.text_offset ?? [])).toEqual(logprobs.text_offset);
  });

  test("keeps the likeliest of best_of, and counts them all", async () => {
    const { choices } = (await complete({ ...sampled, n: 4, logprobs: 0 })).json;
    const merit = ({ logprobs }) => logprobs.token_logprobs.reduce((a, b) => a + b);
    const best = choices.toSorted((a, b) => merit(b) - merit(a)).slice(0, 2);
    const { json } = await complete({ ...sampled, n: 2, best_of: 4 });
    expect(json.choices).toMatchObject(best.map(({ text }, index) => ({ index, text, logprobs: null })));
    expect(json.usage.completion_tokens).toBe(24);
  });

  test("follows logit_bias", async () => {
    expect(await textsOf({ logit_bias: { 65: 100 } })).toEqual(["AAAAAA"]);
  });

  test("penalises the tokens of the answer, and not those of the prompt", async () => {
    const fields = { prompt: "A".repeat(40), logit_bias: { 65: 30 }, max_tokens: 40 };
    const [penalised] = await textsOf({ ...fields, frequency_penalty: 2 });
    expect(await textsOf(fields)).toEqual(["A".repeat(40)]);
    expect(penalised).toMatch(/^A{3,}[^A]/);
  });

  test("ends a stream with usage only when asked", async () => {
    const asked = await complete({ stream: true, stream_options: { include_usage: true } });
    expect(asked.json).toMatchObject({ choices: [], usage: { completion_tokens: 6 } });
    expect(new Set(asked.messages.slice(0, -1).map(({ usage }) => usage))).toEqual(new Set([null]));
    expect((await complete({ stream: true })).json.choices).toMatchObject([{ text: "", finish_reason: "length" }]);
  });

  test("writes a colon so that twinny cannot take text for the start of an event", async () => {
    const { raw, text } = await complete({ prompt: "data: ", echo: true, stream: true, max_tokens: 0 });
    expect(text).toBe("data: ");
    expect(raw.match(/data:/g)).toHaveLength(2);
  });
});

describe("the other vendors' routes", () => {
  test("fill in on Mistral's even without a suffix", async () => {
    const { text } = await infill({ input_suffix: "", n_predict: LENGTH });
    expect((await send("/v1/fim/completions", { prompt: PREFIX, max_tokens: LENGTH })).text).toBe(text);
  });

  test.each([false, true])("answer Ollama's request to load the model (stream: %s)", async (stream) => {
    expect((await send("/api/generate", { stream })).messages).toMatchObject([{ done: true, done_reason: "load" }]);
  });

  test("give Tabby's snippets to the model, the most important last", async () => {
    const segments = {
      prefix: PREFIX,
      suffix: SUFFIX,
      declarations: [{ filepath: "a.py", body: "A = 1" }],
      relevant_snippets_from_changed_files: [{ filepath: "b.py", body: "B = 2\n", score: 1 }],
    };
    const input_extra = [
      { filename: "b.py", text: "B = 2\n" },
      { filename: "a.py", text: "A = 1\n" },
    ];
    const { text } = await infill({ input_extra, n_predict: 64 });
    expect((await send("/v1/completions", { segments })).json.choices).toEqual([{ index: 0, text }]);
  });
});

test.each([
  ["/health", { status: "ok" }],
  ["/props", { model_alias: MODEL_NAME, default_generation_settings: { n_ctx: 2048 } }],
  ["/v1/models", { object: "list", data: [{ id: MODEL_NAME, aliases: ["default"], meta: { n_ctx: 2048 } }] }],
  ["/v1/models/default", { id: MODEL_NAME, object: "model" }],
  ["/api/tags", { models: [{ name: MODEL_NAME }] }],
  ["/v1/health", { model: MODEL_NAME }],
])("GET %s describes the running model", async (path, expected) => {
  expect((await send(path)).json).toMatchObject(expected);
});
