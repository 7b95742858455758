import { once } from "node:events";
import { connect, createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { formatFillIn } from "../../gateway/prompt/fill-in.ts";
import { CARD } from "../queue/puppet.ts";
import { nginxMissing, startNginx } from "../support/nginx.ts";
import { PREFIX, SUFFIX, serveTinyModel } from "./server.ts";

const { url, send, infill } = await serveTinyModel();
const withPrompt = async (fields) =>
  (await infill({ ...fields, response_fields: ["content", "prompt", "truncated", "tokens_predicted"] })).json;

describe("Windows line ends", () => {
  const windows = (text: string) => text.replaceAll("\n", "\r\n");
  const request = (convert = (text: string) => text) => ({
    input_prefix: convert("int f() {\n  "),
    input_suffix: convert("\n}"),
    input_extra: [{ text: convert("int g();\n") }],
    // Makes sure of a line break in the suggestion.
    logit_bias: [[10, 7]],
  });

  test.each([false, true])("get the same suggestion, with their own line ends (stream: %s)", async (stream) => {
    const { text } = await infill(request());
    expect(text).toContain("\n");
    expect((await infill({ ...request(windows), stream })).text).toBe(windows(text));
  });

  test("in a stop string end a suggestion only in a file that has them", async () => {
    const stop = ["\r\n"];
    expect((await infill({ ...request(), stop })).text).toContain("\n");
    expect((await infill({ ...request(windows), stop })).text).not.toContain("\n");
  });

  test("never reach the model, not in context files either", async () => {
    expect((await withPrompt(request(windows))).prompt).toBe((await withPrompt(request())).prompt);
  });
});

describe("half a surrogate pair", () => {
  test.each(["\udf89 = 1\nb = ", "a = '\ud83c"])("in %j is served", async (text) => {
    const fields = { input_prefix: text, input_suffix: text, input_extra: [{ filename: text, text }] };
    const { content } = await withPrompt(fields);
    expect(content).not.toBe("");
    expect(content).not.toContain("\ufffd");
  });

  test.each(["", "a"])("is never left by a cut of the gateway's own (shifted by %j)", async (shift) => {
    const line = shift + "🎉".repeat(20_000) + shift;
    const { prompt } = await withPrompt({ input_prefix: line, input_suffix: line, n_predict: 1 });
    expect(prompt).toContain("🎉");
    expect(prompt).not.toContain("\ufffd");
  });
});

test("nothing after the cursor is still a fill-in", async () => {
  const { prompt, content } = await withPrompt({ input_prefix: "def fib(", input_suffix: "" });
  expect(prompt).toBe("<|fim_prefix|><|fim_suffix|><|fim_middle|>def fib(");
  expect((await send("/v1/completions", { prompt: "def fib(", suffix: "" })).text).toBe(content);
});

const lines = (name: string) => Array.from({ length: 20_000 }, (_, index) => `${name}${index} = 0\n`).join("");

describe.each([
  ["20,000 lines on each side", lines("above"), lines("below")],
  ["one line of 200 KB", lines("above").replaceAll("\n", ";"), lines("below").replaceAll("\n", ";")],
])("a file of %s", (_name, prefix, suffix) => {
  test("is trimmed away from the cursor, with markers whole and room for the answer", async () => {
    const reply = await withPrompt({ input_prefix: prefix, input_suffix: suffix, n_predict: 4 });
    const [start, above, below, typed, ...rest] = reply.prompt.split(/<\|fim_(?:prefix|suffix|middle)\|>/);
    expect([start, rest]).toEqual(["", []]);
    expect(Math.min(above.length, below.length)).toBeGreaterThan(100);
    expect(prefix.endsWith(above + typed)).toBe(true);
    expect(suffix.startsWith(below)).toBe(true);
    expect(reply).toMatchObject({ truncated: true, tokens_predicted: 4 });
  });

  test.each(["/v1/completions", "/v1/fim/completions", "/api/generate"])(
    "is said to be truncated by %s",
    async (path) => {
      expect((await send(path, { prompt: prefix, suffix, stream: false })).json.truncated).toBe(true);
    },
  );
});

test("of megabytes of context files only the last are queued, and the request is said to be truncated", async () => {
  const files = Array.from({ length: 256 }, (_, index) => ({
    path: `${index}.py`,
    text: `${index}\n`.padEnd(8_000, "x"),
  }));
  const queued = JSON.stringify(formatFillIn({ kind: "fill-in", prefix: "", suffix: "", files }, CARD, false));
  expect(queued.length).toBeLessThan(200_000);
  expect(queued).toContain("255.py");
  expect((await infill({ input_extra: files })).json.truncated).toBe(true);
});

test("eight requests at once that all name slot 0 each get their own answer", async () => {
  const requests = Array.from({ length: 8 }, (_, index) => ({ input_prefix: `x = ${index}`, id_slot: 0 }));
  const answers = await Promise.all(requests.map(withPrompt));
  for (const [index, answer] of answers.entries()) {
    expect(answer.prompt).toContain(`x = ${index}`);
    // Under the same key, the very answer that is in question would be read again.
    const alone = await send("/infill", { ...requests[index], input_suffix: SUFFIX }, { "X-Api-Key": "another" });
    expect(answer.content).toBe(alone.text);
  }
});

test("a file that fits is not said to be truncated", async () => {
  expect((await infill()).json.truncated).toBe(false);
});

/** Stands between a proxy and the gateway, and lets nothing through after the first event of a stream. */
async function holdAfterFirstEvent(): Promise<string> {
  const relay = createServer((proxy) => {
    const gateway = proxy.pipe(connect(Number(new URL(url).port), "127.0.0.1"), { end: false });
    let received = "";
    gateway.on("data", (data) => {
      if (received.includes("}\n\n")) return;
      received += data;
      if (received.includes("}\n\n")) proxy.write(received.slice(0, received.indexOf("}\n\n") + 3));
    });
    proxy.on("error", () => {}).on("close", () => gateway.destroy());
  }).listen(0, "127.0.0.1");
  await once(relay, "listening");
  onTestFinished(() => void relay.close());
  return `http://127.0.0.1:${relay.address().port}`;
}

test.skipIf(nginxMissing)("nginx with its default settings passes on the first token at once", async () => {
  const proxy = await startNginx(await holdAfterFirstEvent());
  const body = JSON.stringify({ input_prefix: PREFIX, input_suffix: "", stream: true });
  const response = await fetch(`${proxy}/infill`, { method: "POST", body });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  expect((await reader.read()).value).toMatch(/^data: .*"stop":false/);
  await reader.cancel();
});
