import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { surroundingsOf } from "../../gateway/prompt/fill-in.ts";
import type { Limits } from "../../queue/job.ts";
import type { Verdict } from "../../worker/stop/rule.ts";
import { rulesFor } from "../../worker/stop/rules.ts";

const MARKERS = ["<|fim_middle|>", "<|file_sep|>", "<|endoftext|>"];

/** `editor` draws the file, with ▮ for the cursor. Without one the request is no fill-in. */
function ruleFor(editor: string | undefined, limits: Partial<Limits> = {}) {
  const [prefix = "", suffix = ""] = editor?.split("▮") ?? [];
  return rulesFor({
    limits: { maxTokens: 1000, stop: [], minIndent: 0, ...limits },
    surroundings: editor === undefined ? undefined : surroundingsOf({ kind: "fill-in", prefix, suffix, files: [] }),
    markers: MARKERS,
    cleanEndings: true,
  });
}

/** The verdict after each token, and at the end of the output, for as long as the rules let decoding go on. */
function verdictsOn(tokens: Iterable<string>, editor: string | undefined, limits?: Partial<Limits>): Verdict[] {
  const rule = ruleFor(editor, limits);
  const verdicts: Verdict[] = [];
  let text = "";
  for (const token of tokens) {
    text += token;
    verdicts.push(rule(text, false));
    if (verdicts.at(-1)?.finish) return verdicts;
  }
  return [...verdicts, rule(text, true)];
}

const outcome = (...args: Parameters<typeof verdictsOn>) => verdictsOn(...args).at(-1);
const sentAfterEach = (...args: Parameters<typeof verdictsOn>) => verdictsOn(...args).map(({ text }) => text);

describe("a suggestion ends", () => {
  test.each([
    ["at a marker that is spelt out", "a = ▮", "1\n<|file_sep|>b.py", "1\n"],
    ["at any end token of the family", "a = ▮", "1<|endoftext|>2", "1"],
    ["ahead of the code below", "a = 1\n▮\nreturn a", "b = 2\nreturn a", "b = 2"],
    ["ahead of the code below blank lines", "a = ▮\n\n\ndef f():", "1\n\ndef f():\n  pass", "1"],
    ["at once if it is only the code below", "if a:\n  ▮\n  return a", "return a\n", ""],
    ["ahead of the line that it pushes down", "a = 1\n▮return a\nb()", "b = 2\nreturn a\n", "b = 2\n"],
    ["with the indent of the line that it pushes down", "  ▮return a", "b = 2\n  return a\n", "b = 2\n  "],
    ["ahead of the closing line below", "if (a) {\n  ▮\n}", "b();\n}\nc();", "b();"],
    ["at an auto-closed bracket", "print(▮)", "f(x))", "f(x)"],
    ["at an auto-closed quote", "print('Hello, wo▮')", "rld')", "rld"],
    ["at the auto-closed quote of a prefixed string", "print(f'a ▮')", "{b}', c)", "{b}"],
    ["at the outer bracket if only one is closed", "f(g(▮)", "x), y);", "x), y"],
    ["at an auto-closed bracket that an earlier line's follows", "f(\n  g(▮))", "x))", "x"],
    ["at an auto-closed bracket after an apostrophe", "# see (▮)", "it's fine) and", "it's fine"],
    ["at an auto-closed bracket after a lifetime", "fn f<'a>(▮)", "x: &'a str) {", "x: &'a str"],
    ["at an auto-closed brace lines later", "if (a) {▮}", "\n  b({});\n}\nc();", "\n  b({});\n"],
  ])("%s", (_, editor, output, text) => {
    expect(outcome(output, editor)).toEqual({ text, finish: { reason: "end" } });
  });
});

describe("a suggestion is left alone", () => {
  test.each([
    ["when its brackets balance", "print(▮)", "f(x)"],
    ["when a string in it holds the closer", "print(▮)", '":)", \')\', "\\")"'],
    ["when nothing right of the cursor closes its bracket", "print(▮", "f(x))"],
    ["when the quote right of the cursor opens a string", 'print(▮"a")', '"b", '],
    ["when it is a docstring of several lines", '"""▮"""', "Adds.\n\nTwice.\n"],
    ["when a line only resembles the next one", "a = 1\n▮\nreturn a", "b = 2\nreturn a + b"],
    ["when a line is the next one at another indent", "▮\nreturn a", "if b:\n  return a"],
    ["when the line that the user began becomes the next one", "i +▮\ni += 1", "= 1"],
    ["when it closes a block of its own as the next line does", "▮\n}", "if (a) {\nb();\n}"],
    ["when it holds a short run", "row = [▮]", "0, 0, 0, 0"],
    ["when it holds a ruler", "# ▮", "-".repeat(118)],
    ["when it repeats a line three times", "▮", "  await expectNextMessage(socket, 'ping');\n".repeat(3)],
    ["when it only starts like a marker", "a = b ▮", "<| file <|file"],
  ])("%s", (_, editor, output) => {
    expect(outcome(output, editor)).toEqual({ text: output });
  });

  test("when the request is no fill-in", () => {
    const output = `<|cursor|><|file_sep|>${"\n\t".repeat(200)}`;
    expect(outcome(output, undefined)).toEqual({ text: output });
  });
});

test("a stray cursor mark is removed, and the rest is kept", () => {
  expect(outcome("{\n  <|cursor|>\n}", "f() ▮")).toEqual({ text: "{\n  \n}" });
});

test.each([
  ["a line break and a tab", "\n\t"],
  ["three lines", "first = load(path)\nsecond = parse(first)\nsave(second, path)\n"],
  ["an emoji", "🎉"],
])("an endless cycle of %s stops decoding, and little of it is sent", (_, cycle) => {
  const verdicts = verdictsOn(`start${cycle.repeat(1000)}`, "▮");
  const { text = "", finish } = verdicts.at(-1) ?? {};
  expect(finish).toEqual({ reason: "end" });
  expect(verdicts.length).toBeLessThan(300);
  expect(text.startsWith(`start${cycle}`) && text.isWellFormed()).toBe(true);
  expect(text.length).toBeLessThanOrEqual("start".length + Math.max(32, 2 * cycle.length));
});

describe("a stop string", () => {
  const stop = ["\ndef "];

  test("is held back while it comes in several tokens", () => {
    expect(sentAfterEach(["x", "\n", "de", "f ", "g"], "▮", { stop })).toEqual(["x", "x", "x", "x"]);
  });

  test("releases the held text when its match fails", () => {
    expect(sentAfterEach(["x", "\n", "de", "l"], "▮", { stop })).toEqual(["x", "x", "x", "x\ndel", "x\ndel"]);
  });

  test("releases the held text when the output ends", () => {
    expect(outcome(["x", "\nde"], "▮", { stop })).toEqual({ text: "x\nde" });
  });

  test("cuts inside a token, and is named", () => {
    const finish = { reason: "stop", stopString: "\n" };
    expect(outcome([");\n"], undefined, { stop: ["}", "\n"] })).toEqual({ text: ");", finish });
  });
});

describe("n_indent", () => {
  test.each([
    ["keeps the line break and the short indent", "a\n  b", "a\n  "],
    ["counts a tab as one", "a\n\t\t\t\tb\n\tc", "a\n\t\t\t\tb\n\t"],
    ["ends at an empty line", "a\n\n    b", "a\n"],
  ])("%s", (_, output, text) => {
    expect(outcome(output, "▮", { minIndent: 4 })).toEqual({ text, finish: { reason: "limit" } });
  });

  test("spares the first line, and a line whose indent may still grow", () => {
    expect(outcome("a\n    b\n  ", "▮", { minIndent: 4 })).toEqual({ text: "a\n    b\n  " });
  });
});

describe("for any output, editor and limits", () => {
  const code = ["a", "b", " ", "  ", "\t", "\n", "\n", "(", ")", "{", "}", "'", '"', "\\", "🎉", "return a"];
  const textOf = (pieces: string[], maxLength: number) =>
    fc.string({ unit: fc.constantFrom(...pieces), maxLength, size: "max" });
  const piece = fc.oneof(
    { weight: 20, arbitrary: fc.constantFrom(...code, "\nreturn a", "<|", "cursor|>", "<|cursor|>", "file_sep|>") },
    { weight: 1, arbitrary: fc.tuple(textOf(code, 4), fc.nat(70)).map(([cycle, rounds]) => cycle.repeat(rounds)) },
  );
  const request = fc.record({
    tokens: fc.array(piece, { maxLength: 25, size: "max" }),
    editor: fc.oneof(
      fc.constantFrom("▮\nreturn a", "  ▮return a", "f(▮)\nb", "f('▮')", undefined),
      fc.tuple(textOf(code, 4), textOf(code, 4)).map((sides) => sides.join("▮")),
    ),
    limits: fc.record({
      stop: fc.array(
        textOf(code, 3).filter((text) => text !== ""),
        { maxLength: 2 },
      ),
      minIndent: fc.constantFrom(0, 0, 0, 2),
    }),
  });
  const runs = { seed: 20_240_607, numRuns: 2000 };

  test("streamed text equals unstreamed text, wherever the tokens end", () => {
    const property = fc.property(request, ({ tokens, editor, limits }) => {
      const whole = ruleFor(editor, limits)(tokens.join(""), true);
      expect(outcome(tokens, editor, limits)).toEqual(whole);
      expect(outcome(tokens.join(""), editor, limits)).toEqual(whole);
    });
    fc.assert(property, runs);
  });

  test("text that has been sent is never withdrawn, nor half a character", () => {
    const property = fc.property(request, ({ tokens, editor, limits }) => {
      const sent = sentAfterEach(tokens.join(""), editor, limits);
      expect(sent.filter((text, index) => !text.startsWith(sent[index - 1] ?? "") || !text.isWellFormed())).toEqual([]);
    });
    fc.assert(property, runs);
  });
});
