import { expect, test } from "vitest";
import { serveTinyModel } from "../gateway/server.ts";
import { PLUGINS } from "./plugins.ts";

const { send } = await serveTinyModel();

test.each(Object.entries(PLUGINS))("%s gets the fields that it reads", async (_name, fixture) => {
  const { path, body, headers, reads, last = {} } = fixture;
  const { status, messages, json, text } = await send(path, body, headers);
  expect(status).toBe(200);
  for (const message of messages) expect(message).toMatchObject(reads);
  expect(json).toMatchObject(last);
  // The infill sampler may stay silent.
  expect(text !== "" || "samplers" in body).toBe(true);
});

test("llama.vim finds one line of JSON with no space after the colon", async () => {
  const { path, body } = PLUGINS["llama.vim"];
  expect((await send(path, body)).raw).toMatch(/^\{"content":".*\}$/);
});

test("llama.vim's warm-up is accepted", async () => {
  const { path, body } = PLUGINS["llama.vim"];
  const empty = { input_prefix: "", prompt: "", input_suffix: "" };
  const warmUp = { ...body, ...empty, n_predict: 0, samplers: [], t_max_predict_ms: 1, response_fields: [""] };
  expect(await send(path, warmUp)).toMatchObject({ status: 200, raw: "{}" });
});

test("Continue learns from Ollama's probe to send a suffix, and the context's size", async () => {
  const { template, parameters } = (await send("/api/show", { name: "unknown" })).json;
  expect([template, parameters]).toEqual([expect.stringContaining(".Suffix"), "num_ctx 2048"]);
});

test("Tabby's editors keep chat off, and may report what became of a suggestion", async () => {
  expect((await send("/v1/health")).json).not.toHaveProperty("chat_model");
  const event = { type: "select", completion_id: "cmpl-1", choice_index: 0, view_id: "v", elapsed: 3 };
  expect((await send("/v1/events?select_kind=line", event)).status).toBe(200);
});
