import fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_BODY_BYTES } from "../../gateway/http-error.ts";
import { serveTinyModel } from "./server.ts";

const { send, midfill } = await serveTinyModel(2);
const SECRET = "proprietary_source";

const VALID = {
  "/infill": { input_prefix: SECRET, input_suffix: "" },
  "/completion": { prompt: SECRET },
  "/tokenize": { content: SECRET },
  "/v1/completions": { prompt: SECRET },
  "/beta/completions": { prompt: SECRET, suffix: "" },
  "/v1/fim/completions": { prompt: SECRET },
  "/api/generate": { prompt: SECRET },
  "/api/show": {},
  "/v1/events": { type: "view", completion_id: "cmpl-1", choice_index: 0 },
};
const invalidStatus = (path: string) => (path === "/v1/fim/completions" ? 422 : 400);
const many = (item: unknown) => Array(2000).fill(item);

test.each([
  ["/infill", "input_prefix", { input_prefix: undefined }],
  ["/infill", "input_suffix", { input_suffix: null }],
  ["/infill", "prompt", { prompt: 1 }],
  ["/infill", "input_extra", { input_extra: SECRET }],
  ["/infill", "input_extra", { input_extra: many({ text: "" }) }],
  ["/infill", "input_extra[0].text", { input_extra: [{ filename: "a" }] }],
  ["/infill", "input_extra[0].filename", { input_extra: [{ text: "", filename: 1 }] }],
  ["/infill", "n_predict", { n_predict: -2 }],
  ["/infill", "n_cmpl", { n_cmpl: 17 }],
  ["/infill", "stop", { stop: many("a") }],
  ["/infill", "stop[0]", { stop: SECRET.repeat(99) }],
  ["/infill", "response_fields", { response_fields: many("a") }],
  ["/infill", "grammar", { grammar: "root ::= x" }],
  ["/infill", "mirostat", { mirostat: 2 }],
  ["/completion", "prompt", { prompt: undefined }],
  ["/completion", "prompt", { prompt: [] }],
  ["/completion", "prompt", { prompt: many("a") }],
  ["/completion", "prompt", { prompt: [1, 2.5] }],
  ["/completion", "prompt", { prompt: [1, -1] }],
  ["/completion", "prompt", { prompt: { prompt_string: "a", multimodal_data: ["b"] } }],
  ["/completion", "logit_bias", { logit_bias: [[99_999, 1]] }],
  ["/tokenize", "content", { content: "a".repeat(200_000) }],
  ["/v1/completions", "prompt", { prompt: [[1, 99_999]] }],
  ["/v1/completions", "suffix", { prompt: [1], suffix: "" }],
  ["/v1/completions", "temperature", { temperature: 3 }],
  ["/v1/completions", "logit_bias[0][0]", { logit_bias: { [SECRET]: 1 } }],
  ["/v1/completions", "best_of", { n: 2, best_of: 1 }],
  ["/v1/completions", "best_of", { best_of: 2, stream: true }],
  ["/v1/completions", "echo", { echo: true, logprobs: 0 }],
  ["/v1/completions", "echo", { prompt: [1], echo: true, stream: true }],
  ["/v1/completions", "echo", { prompt: "a".repeat(2 ** 20), suffix: "", echo: true, n: 16 }],
  ["/v1/completions", "typical_p", { typical_p: 0.5 }],
  ["/v1/completions", "mirostat", { mirostat: 2 }],
  ["/v1/completions", "stop_token_ids", { stop_token_ids: [1] }],
  ["/v1/completions", "response_format.type", { response_format: { type: SECRET } }],
  ["/v1/completions", "segments.prefix", { segments: {} }],
  ["/v1/completions", "mode", { segments: { prefix: "" }, mode: "next_edit_suggestion" }],
  ["/beta/completions", "max_tokens", { max_tokens: "8" }],
  ["/v1/fim/completions", "min_tokens", { min_tokens: 1 }],
  ["/v1/fim/completions", "n", { n: 2 }],
  ["/v1/fim/completions", "grammar", { grammar: "root ::= x" }],
  ["/api/generate", "options.num_predict", { options: { num_predict: 1.5 } }],
  ["/api/generate", "system", { system: SECRET }],
  ["/api/generate", "format", { format: SECRET }],
  ["/api/show", "name", { name: 1 }],
  ["/v1/events", "choice_index", { choice_index: undefined }],
])("%s refuses a bad %s by name, without quoting it", async (path, field, fields) => {
  const { status, raw } = await send(path, { ...VALID[path], ...fields });
  expect(status).toBe(invalidStatus(path));
  expect(raw).toContain(`Field '${field}':`);
  expect(raw).not.toContain(SECRET);
});

test.each([{ segments: null }, { response_format: { type: "text" } }])("%j is as good as absent", async (fields) => {
  expect((await send("/v1/completions", { prompt: "x", ...fields })).status).toBe(200);
});

const message = expect.stringMatching(/^Field 'prompt':/);
test.each([
  ["/completion", { error: { code: 400, message, type: "invalid_request_error" } }],
  ["/v1/completions", { error: { message, type: "invalid_request_error", param: "prompt" } }],
  ["/v1/fim/completions", { object: "error", message, detail: [{ loc: ["body", "prompt"], msg: message }] }],
  ["/api/generate", { error: message }],
])("%s words an error in its own shape, also when asked to stream", async (path, json) => {
  expect(await send(path, { prompt: true, stream: true })).toMatchObject({ type: "application/json", json });
});

test.each(Object.keys(VALID))("%s refuses a body that is no JSON object, or too large", async (path) => {
  for (const body of [`{"prompt": ${SECRET}`, "[]", "null", `"${SECRET}"`]) {
    const { status, raw } = await send(path, body);
    expect(status).toBe(invalidStatus(path));
    expect(raw).not.toContain(SECRET);
  }
  expect((await send(path, " ".repeat(MAX_BODY_BYTES + 1))).status).toBe(413);
});

test.each([
  ["/infill", "{", { error: { code: 403, type: "permission_error" } }],
  ["/tokenize", "{", { error: { code: 403 } }],
  ["/v1/completions", "{", { error: { code: "forbidden", type: "permission_error" } }],
  ["/v1/fim/completions", "{", { object: "error", code: "forbidden" }],
  ["/api/generate", "{", { error: expect.any(String) }],
  ["/api/tags", undefined, { error: expect.any(String) }],
  ["/v1/health", undefined, { error: { code: "forbidden" } }],
])("%s words the guard's refusal in its own shape, before reading the body", async (path, body, json) => {
  expect(await send(path, body, { Origin: "https://other.test" })).toMatchObject({ status: 403, json });
});

test.each([3_000, 100_000])("a plain prompt of %i tokens is refused as too long", async (length) => {
  const { status, json } = await send("/completion", { prompt: "~".repeat(length), stream: true });
  expect([status, json.error.type]).toEqual([400, "exceed_context_size_error"]);
});

test("an unknown route is a 404 in JSON", async () => {
  expect((await send("/v1/embeddings", {})).json.error).toMatchObject({ code: 404, type: "not_found_error" });
});

test("no value in any field makes the gateway or the worker fail, and no source is logged", async () => {
  const names = `prompt suffix input_prefix input_extra segments stream stop seed temperature top_k top_p min_p n best_of
    echo logprobs n_probs logit_bias samplers max_tokens num_predict n_indent t_max_predict_ms repeat_penalty
    repeat_last_n presence_penalty frequency_penalty ignore_eos response_fields stream_options model content`;
  const extremes = fc.constantFrom(0, 1, -1, 2, 5e-324, 1e308, -1e308, 2 ** 31, 2 ** 53 - 1, true, "", "\0", "\ud83c");
  const value = fc.oneof({ arbitrary: extremes, weight: 4 }, fc.array(extremes), fc.jsonValue({ maxDepth: 2 }));
  const fields = fc.dictionary(fc.constantFrom(...names.split(/\s+/)), value, { minKeys: 1, maxKeys: 2 });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...Object.keys(VALID)), fields, async (path, fields) => {
      const { status, json } = await send(path, { ...VALID[path], options: fields, ...fields });
      expect(status).toBeLessThan(500);
      expect(status === 200 && json?.error).toBeFalsy();
    }),
    { seed: 5, numRuns: 600 },
  );
  expect(midfill.stdout + midfill.stderr).not.toContain(SECRET);
});
