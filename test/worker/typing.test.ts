import { describe, expect, onTestFinished, test, vi } from "vitest";
import { code, codeLines } from "./code.ts";
import { ask, askAll, newOwner, sharedWorker, startEndless, watchEngine } from "./tiny-worker.ts";

const worker = await sharedWorker(["--prefix-tokens", "256", "--suffix-tokens", "128"]);
const above = code(40);
const suffix = `\n${code(20, 1)}`;
const FEW_TOKENS = 6;

/** A bias that leaves the model only these characters, whose bytes are their token ids. */
const favour = (characters: string) => Array.from(Buffer.from(characters), (token): [number, number] => [token, 50]);

/** One owner's requests, with `typed` at the same place of one file. */
function editor() {
  const owner = newOwner();
  return (typed: string, more: Parameters<typeof ask>[1] = {}) =>
    ask(worker, { owner, prefix: above + typed, suffix, ...more });
}

describe("a keystroke", () => {
  test("computes only a few tokens, and gets the answer that a cold worker gives", async () => {
    const type = editor();
    expect((await type("")).usage.cachedTokens).toBe(0);
    for (const typed of ["l", "le", "let", "let ", "let q", "let q =", "let q", "let Z"]) {
      const [warm, cold] = [await type(typed, { maxTokens: 4 }), await editor()(typed, { maxTokens: 4 })];
      expect(warm.computedTokens).toBeLessThanOrEqual(FEW_TOKENS);
      expect(warm.text).toBe(cold.text);
    }
  });

  test("reports as computed what the engine was given", async () => {
    const type = editor();
    await type("a");
    const engine = watchEngine();
    const { computedTokens } = await type(`a = ${"1".repeat(30)}`, { maxTokens: 1 });
    expect(computedTokens).toBeGreaterThan(30);
    expect(engine.steps[0]?.[0]?.tokens).toHaveLength(computedTokens);
  });

  test("computes only a few tokens after the editor has closed a bracket or a quote", async () => {
    const type = editor();
    await type("print");
    for (const [typed, closers] of Object.entries({ "print(": ")", 'print("': '")', 'print("a")': "" })) {
      expect((await type(typed, { suffix: closers + suffix })).computedTokens).toBeLessThanOrEqual(FEW_TOKENS);
    }
  });

  test("computes the suffix again in the plain layout", async () => {
    const type = editor();
    await type("a", { layout: "plain" });
    expect((await type("aZ", { layout: "plain" })).computedTokens).toBeGreaterThan(128);
  });

  test("that starts a new line mostly computes only a few tokens", async () => {
    const type = editor();
    let typed = "";
    let cheap = 0;
    for (const line of codeLines(30, 2)) {
      await type(typed + line.trimEnd(), { maxTokens: 1 });
      typed += line;
      if ((await type(typed, { maxTokens: 1 })).computedTokens <= FEW_TOKENS) cheap++;
    }
    expect(cheap).toBeGreaterThan(15);
  });
});

describe.each([
  ["greedy", {}],
  // Only digits: a line break could move the window, and with it the prompt.
  ["sampled", { temperature: 2, logitBias: favour("0123456789") }],
])("typing what a %s suggestion said", (_, sampling) => {
  test("gets the rest of it, without the engine", async () => {
    const type = editor();
    const { text } = await type("a = ", { sampling, maxTokens: 30 });
    const engine = watchEngine();
    for (const length of [1, 2, 3, 4, 5]) {
      const rest = await type(`a = ${text.slice(0, length)}`, { sampling });
      expect(rest.text).not.toBe("");
      expect(rest.text).toBe(text.slice(length, length + rest.text.length));
      expect(rest.computedTokens).toBe(0);
    }
    expect(engine.steps).toEqual([]);
  });
});

test("typing through a suggestion that was cut short lets it go on", async () => {
  const type = editor();
  const { text } = await type("a = ", { maxTokens: 4 });
  const rest = await type(`a = ${text.charAt(0)}`, { maxTokens: 8 });
  expect(rest.usage.outputTokens).toBe(8);
  expect((await editor()("a = ", { maxTokens: 9 })).text).toContain(text.charAt(0) + rest.text);
});

test("a suggestion is not reused once the code below has changed", async () => {
  const type = editor();
  await type("a = ");
  expect((await type("a = ", { suffix: `\nb${suffix}` })).computedTokens).toBeGreaterThan(100);
});

describe("asking again", () => {
  const sampled = { sampling: { temperature: 2 }, maxTokens: 16 };

  test("samples afresh", async () => {
    const type = editor();
    expect((await type("a = ", sampled)).text).not.toBe((await type("a = ", sampled)).text);
  });

  test("with a seed gives the same answer, warm or cold, and another seed another", async () => {
    const type = editor();
    const seeded = (seed: number) => ({ sampling: { temperature: 2, seed }, maxTokens: 4 });
    const { text } = await type("a = ", seeded(1));
    expect((await type("a = ", seeded(1))).text).toBe(text);
    expect((await editor()("a = ", seeded(1))).text).toBe(text);
    expect((await type("a = ", seeded(2))).text).not.toBe(text);
  });
});

test.each([
  ["fill-ins", { prefix: above, suffix }],
  ["continuations", { plain: above }],
])("identical greedy %s share one run", async (_, prompt) => {
  const request = { ...prompt, owner: newOwner() };
  const engine = watchEngine();
  const [first, ...others] = await Promise.all([1, 2, 3].map(() => ask(worker, request)));
  expect(others.map(({ text }) => text)).toEqual([first?.text, first?.text]);
  expect(new Set(engine.steps.flat().map(({ slot }) => slot)).size).toBe(1);
  expect(engine.tokens().length).toBeLessThan(1.5 * (first?.usage.promptTokens ?? 0));
});

test("choices differ, and share one prefill", async () => {
  const engine = watchEngine();
  const choices = await askAll(worker, { prefix: above, suffix, choices: 4, sampling: { temperature: 2, seed: 1 } });
  expect(new Set(choices.map(({ text }) => text)).size).toBe(4);
  expect(engine.tokens().length).toBeLessThan(1.5 * (choices[0]?.usage.promptTokens ?? 0));
});

test("a request that is overtaken waits, and still gets its whole answer", async () => {
  // It waits for a second at most, which a busy machine could use up.
  const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now());
  onTestFinished(() => clock.mockRestore());
  const type = editor();
  const order: string[] = [];
  const note = (name: string) => () => void order.push(name);
  let newer: Promise<unknown> | undefined;
  const older = await type("a = ", { onText: () => void (newer ??= type("a = é").then(note("newer"))) });
  note("older")();
  expect(order).toEqual(["newer", "older"]);
  expect(older).toMatchObject({ text: (await editor()("a = ")).text, usage: { outputTokens: 8 } });
});

describe("another owner", () => {
  test("gains nothing from a finished request, its slot or its suggestion", async () => {
    await editor()("a = ");
    const engine = watchEngine();
    const { usage } = await editor()("a = ");
    expect(usage.cachedTokens).toBe(0);
    expect(engine.tokens().length).toBeGreaterThan(usage.promptTokens);
  });

  test("gains nothing from the same request while it runs", async () => {
    await startEndless(worker, { plain: above });
    expect((await ask(worker, { plain: above })).usage.cachedTokens).toBe(0);
  });
});

describe("a request for no tokens", () => {
  test("warms the cache for the keystroke after it", async () => {
    const type = editor();
    expect(await type("a", { maxTokens: 0 })).toMatchObject({ text: "", usage: { outputTokens: 0, cachedTokens: 0 } });
    expect((await type("a =")).computedTokens).toBeLessThanOrEqual(FEW_TOKENS);
  });

  test("warms the context files alone, without costing the editor its place", async () => {
    const type = editor();
    const files = [{ path: "a.js", text: code(20, 3) }];
    const warmUp = () => type("", { files, prefix: "", suffix: "", maxTokens: 0 });
    const { usage } = await warmUp();
    expect((await type("a", { files })).usage.cachedTokens).toBe(usage.promptTokens);
    await warmUp();
    expect((await type("aZ", { files })).computedTokens).toBeLessThanOrEqual(FEW_TOKENS);
  });
});
