import { describe, expect, test } from "vitest";
import { LAYOUTS } from "../../queue/model-card.ts";
import { code } from "./code.ts";
import { ask, ownWorker, sharedWorker, startTinyWorker, tokenize, watchEngine } from "./tiny-worker.ts";

const worker = await sharedWorker(["--context-size", "2048", "--prefix-tokens", "128", "--suffix-tokens", "64"]);

describe("with a context file", () => {
  const files = [{ path: "llama.h", text: "LLAMA_API int32_t llama_n_threads();\n" }];
  const above = '#include <cstdio>\n#include "llama.h"\n\nint main() {\n';
  const line = "    int n_threads = llama_";
  const request = { files, prefix: above + line, suffix: "}\n", maxTokens: 0 };
  const context = `<|repo_name|>myproject\n<|file_sep|>llama.h\n${files[0]?.text}<|file_sep|>filename\n`;

  test("the model sees the repository layout, token for token", async () => {
    const engine = watchEngine();
    await ask(worker, { ...request, layout: "plain" });
    const expected = `${context}<|fim_prefix|>${above}${line}<|fim_suffix|>}\n<|fim_middle|>`;
    expect(engine.tokens()).toEqual(await tokenize(worker, expected));
  });

  test("the typed-last layout differs only in that whole lines move behind the middle marker", async () => {
    const engine = watchEngine();
    await ask(worker, request);
    const layouts = Array.from(above.matchAll(/\n/g), ({ index }) => {
      const [kept, moved] = [above.slice(0, index + 1), above.slice(index + 1)];
      return tokenize(worker, `${context}<|fim_prefix|>${kept}<|fim_suffix|>}\n<|fim_middle|>${moved}${line}`);
    });
    expect(await Promise.all(layouts)).toContainEqual(engine.tokens());
  });
});

test.each([
  [
    "seed-coder",
    ["<[fim-prefix]>", "<[fim-middle]>", "<[fim-suffix]>"],
    "<[fim-suffix]>\nb<[fim-prefix]>a\nc = 1<[fim-middle]>",
  ],
  [
    "starcoder-joined",
    ["<fim_prefix>", "<fim_middle>", "<fim_suffix>"],
    "<fim_prefix><fim_suffix>\nb<fim_middle>a\nc = 1",
  ],
])("%s reads the suffix first in either layout", async (family, markers, expected) => {
  const suffixFirst = await ownWorker(["--family", family, "--context-size", "256"], { markers });
  const engine = watchEngine();
  for (const layout of LAYOUTS) await ask(suffixFirst, { prefix: "a\nc = 1", suffix: "\nb", layout, maxTokens: 0 });
  const tokens = await tokenize(suffixFirst, expected);
  expect(engine.tokens()).toEqual([...tokens, ...tokens]);
});

describe("a cursor inside a word", () => {
  test.each([
    ["a = 1\n    retu", " retu"],
    ["print(val", "val"],
    ["a = b ", " "],
  ])("after %j has its last token left for the model to write anew", async (prefix, stem) => {
    const engine = watchEngine();
    const { usage, prompt } = await ask(worker, { prefix, maxTokens: 1 });
    const whole = await tokenize(worker, prompt ?? "");
    const given = engine.tokens().slice(0, usage.promptTokens);
    expect(prompt?.endsWith(stem)).toBe(true);
    expect([...given, ...(await tokenize(worker, stem))]).toEqual(whole);
  });

  test("gets only the new characters of a token that reaches past it", async () => {
    const logitBias = (await tokenize(worker, " return")).map((token): [number, number] => [token, 50]);
    expect(await ask(worker, { prefix: "  retu", sampling: { logitBias }, maxTokens: 1 })).toMatchObject({
      text: "rn",
    });
  });
});

describe("a request beyond the context", () => {
  test.each([
    ["20,000 lines on each side", code(20_000), code(20_000, 1)],
    ["one line of 200 KB", "x + ".repeat(50_000), "y - ".repeat(50_000)],
    ["one line of emoji", "🎉".repeat(50_000), "a🎉".repeat(50_000)],
  ])("of %s is trimmed away from the cursor, and says so", async (_, prefix, suffix) => {
    const { prompt = "", usage } = await ask(worker, { prefix, suffix, sampling: { logitBias: [[65, 50]] } });
    const [start, above, below = "", typed = ""] = prompt.split(/<\|fim_(?:prefix|suffix|middle)\|>/);
    expect(start).toBe("");
    expect(typed !== "" && prefix.endsWith(above + typed)).toBe(true);
    expect(below !== "" && suffix.startsWith(below)).toBe(true);
    expect(usage).toMatchObject({ truncated: true, outputTokens: 8 });
  });

  test("loses its first context files, whole", async () => {
    const files = [1, 2, 3].map((file) => ({ path: `${file}.js`, text: code(55, file) }));
    const { prompt = "", usage } = await ask(worker, { files, prefix: "a", maxTokens: 1 });
    expect(files.map(({ text }) => prompt.includes(text))).toEqual([false, true, true]);
    expect(usage.truncated).toBe(true);
  });

  test("is refused if it is no fill-in", async () => {
    await expect(ask(worker, { plain: code(200) })).rejects.toMatchObject({ code: "context_exceeded" });
  });

  test("ends where the context does, with the start of the prompt still in place", async () => {
    const request = { plain: Array.from({ length: 2040 }, (_, index) => 65 + (index % 26)), owner: "long" };
    const { finish, usage } = await ask(worker, { ...request, maxTokens: 100 });
    expect([finish.reason, usage.truncated, usage.outputTokens]).toEqual(["limit", true, 8]);
    expect((await ask(worker, request)).computedTokens).toBe(1);
  });
});

test("routine windowing of a request that the context could hold is not called truncation", async () => {
  const files = [{ path: "a.js", text: code(90, 1) }];
  const { prompt, usage } = await ask(worker, { files, prefix: code(40), suffix: code(10, 2), maxTokens: 1 });
  expect(prompt).not.toContain("v0_0 ");
  expect(usage.truncated).toBe(false);
});

test("a worker that requires a GPU refuses to start without one", async ({ skip }) => {
  const auto = await ownWorker(["--gpu", "auto", "--context-size", "256"]);
  if (!auto.card.device.startsWith("cpu")) skip("this machine has a GPU");
  await expect(startTinyWorker(["--gpu", "require"])).rejects.toThrow("--gpu require");
});
