import { constructLlmApi } from "@continuedev/openai-adapters";
import { Mistral } from "@mistralai/mistralai";
import { Ollama } from "ollama";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { MODEL_NAME, PREFIX, qwenPrompt, SUFFIX, serveTinyModel } from "../gateway/server.ts";

const { url, infill } = await serveTinyModel();
const { text: suggestion } = await infill();
const request = { model: "another-model", prompt: PREFIX, suffix: SUFFIX };

async function join<Chunk>(
  stream: AsyncIterable<Chunk>,
  textOf: (chunk: Chunk) => string | undefined,
): Promise<string> {
  let text = "";
  for await (const chunk of stream) text += textOf(chunk) ?? "";
  return text;
}

describe("openai", () => {
  const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey: "none", maxRetries: 0 });

  test("completes", async () => {
    expect((await openai.completions.create(request)).choices[0].text).toBe(suggestion);
  });

  test("streams", async () => {
    const stream = await openai.completions.create({
      ...request,
      stream: true,
      stream_options: { include_usage: true },
    });
    expect(await join(stream, ({ choices }) => choices[0]?.text)).toBe(suggestion);
  });

  test("lists the model", async () => {
    expect((await openai.models.list()).data).toMatchObject([{ id: MODEL_NAME }]);
  });

  test("learns which field is at fault", async () => {
    await expect(openai.completions.create({ ...request, n: 0 })).rejects.toMatchObject({ status: 400, param: "n" });
  });
});

describe("ollama", () => {
  const ollama = new Ollama({ host: url });

  test("completes, with log-probabilities", async () => {
    const { response, logprobs } = await ollama.generate({ ...request, logprobs: true });
    expect(response).toBe(suggestion);
    expect(logprobs.map(({ token }) => token).join("")).toBe(suggestion);
  });

  test("streams", async () => {
    expect(await join(await ollama.generate({ ...request, stream: true }), ({ response }) => response)).toBe(
      suggestion,
    );
  });

  test("lists the model, and learns that it takes a suffix", async () => {
    expect((await ollama.list()).models).toMatchObject([{ name: MODEL_NAME }]);
    expect((await ollama.show({ model: MODEL_NAME })).capabilities).toContain("insert");
  });

  test("learns which field is at fault", async () => {
    await expect(ollama.generate({ ...request, system: "Be brief." })).rejects.toThrow("Field 'system'");
  });
});

describe("@mistralai/mistralai, which validates every reply,", () => {
  const { fim } = new Mistral({ serverURL: url, apiKey: "none" });

  test("completes", async () => {
    expect((await fim.complete({ ...request, temperature: 0 })).choices[0].message.content).toBe(suggestion);
  });

  test("streams", async () => {
    const stream = await fim.stream({ ...request, temperature: 0 });
    expect(await join(stream, ({ data }) => data.choices[0].delta.content)).toBe(suggestion);
  });

  test("learns which field is at fault", async () => {
    await expect(fim.complete({ ...request, minTokens: 5 })).rejects.toMatchObject({
      detail: [{ loc: ["body", "min_tokens"] }],
    });
  });
});

describe("@continuedev/openai-adapters", () => {
  const { signal } = new AbortController();
  const adapter = (provider: string, path: string) =>
    constructLlmApi({ provider, apiBase: url + path, apiKey: "none" });

  test.each([
    ["mistral", "/v1/"],
    ["deepseek", "/"],
  ])("fills in as %s", async (provider, path) => {
    const stream = adapter(provider, path).fimStream({ ...request, max_tokens: 4096, stream: true }, signal);
    expect(await join(stream, ({ choices }) => choices[0].delta.content)).toBe(suggestion);
  });

  test("completes a prompt that it formatted as openai", async () => {
    const body = { model: "qwen2.5-coder", prompt: qwenPrompt(), stream: true };
    const stream = adapter("openai", "/v1/").completionStream(body, signal);
    expect(await join(stream, ({ choices }) => choices[0]?.text)).toBe(suggestion);
  });
});
