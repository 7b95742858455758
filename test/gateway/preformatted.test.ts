import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { MAX_CONTEXT_FILES } from "../../gateway/inputs.ts";
import { readPrompt } from "../../gateway/prompt/read-prompt.ts";

const SEEDED = { seed: 5, numRuns: 200 };
const qwen = (p: string, s: string) => `<|fim_prefix|>${p}<|fim_suffix|>${s}<|fim_middle|>`;

const LAYOUTS: Record<string, typeof qwen> = {
  Qwen: qwen,
  StarCoder: (p, s) => `<fim_prefix>${p}<fim_suffix>${s}<fim_middle>`,
  "StarCoder, joined": (p, s) => `<fim_prefix><fim_suffix>${s}<fim_middle>${p}`,
  SantaCoder: (p, s) => `<fim-prefix>${p}<fim-suffix>${s}<fim-middle>`,
  CodeLlama: (p, s) => `<PRE> ${p} <SUF>${s} <MID>`,
  "twinny's CodeLlama": (p, s) => `<PRE> \n${p} <SUF> ${s} <MID>`,
  DeepSeek: (p, s) => `<｜fim▁begin｜>${p}<｜fim▁hole｜>${s}<｜fim▁end｜>`,
  Codestral: (p, s) => `[SUFFIX]${s}[PREFIX]${p}`,
  "Codestral after its start token": (p, s) => `<s>[SUFFIX]${s}[PREFIX]${p}`,
  "twinny's Codestral": (p, s) => `\n\n[SUFFIX]${s}[PREFIX]${p}`,
  "Seed-Coder": (p, s) => `<[fim-suffix]>${s}<[fim-prefix]>${p}<[fim-middle]>`,
  "Continue's Seed-Coder": (p, s) => `<[fim-prefix]>${p}<[fim-suffix]>${s}<[fim-middle]>`,
  Mellum: (p, s) => `<fim_suffix>${s}<fim_prefix>${p}<fim_middle>`,
  GLM: (p, s) => `<|code_prefix|>${p}<|code_suffix|>${s}<|code_middle|>`,
};

const textOf = (...pieces: string[]) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 12 });
const CODE = ["x", " ", "    ", "\n", "\r\n", "(", "<", "|>", "[", '"', "🎉", "{prefix}", "$&"];
const code = textOf(...CODE);
const fillIn = (prefix: string, suffix: string, rest = {}) => ({ kind: "fill-in", prefix, suffix, files: [], ...rest });

describe("a prompt without a suffix", () => {
  test.each(Object.entries(LAYOUTS))("in the layout of %s gives back both halves of the file", (name, format) => {
    fc.assert(
      fc.property(code, code, (prefix, suffix) => {
        // Character for character, that is twinny's layout.
        fc.pre(!(name === "CodeLlama" && prefix.startsWith("\n") && suffix.startsWith(" ")));
        expect(readPrompt(format(prefix, suffix))).toEqual(fillIn(prefix, suffix));
      }),
      SEEDED,
    );
  });

  test("keeps as text the markers that the source spells, its own and other families'", () => {
    const markers = ["<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>", "<|file_sep|>", "\n\n[SUFFIX]", "[PREFIX]"];
    const source = textOf(...CODE, ...markers.map((marker) => `"${marker}"`));
    fc.assert(
      fc.property(source, source, (prefix, rest) => {
        expect(readPrompt(qwen(prefix, `\n${rest}`))).toEqual(fillIn(prefix, `\n${rest}`));
      }),
      SEEDED,
    );
  });

  test.each([
    "<|fim_prefix|>a<|fim_suffix|>b",
    "<|fim_prefix|>a<|fim_middle|>",
    "a<|fim_suffix|>b<|fim_middle|>",
    "<|fim_prefix|>a<fim_suffix>b<|fim_middle|>",
    `TEMPLATE = "${qwen("a", "b")}"`,
    'TEMPLATE = "[SUFFIX]{s}[PREFIX]{p}',
    "<|repo_name|>demo\n<|file_sep|>a.py\nimport ",
  ])("is only continued when its layout is incomplete: %j", (prompt) => {
    expect(readPrompt(prompt)).toEqual({ kind: "continuation", pieces: [prompt] });
  });

  test("gives back the repository, its files and the edited file's path", () => {
    const path = fc.stringMatching(/^[a-z][a-z/.]{0,8}$/);
    const text = textOf(...CODE, '"<|file_sep|>"', '"<|fim_prefix|>"');
    fc.assert(
      fc.property(fc.array(fc.record({ path, text }), { maxLength: 4 }), path, code, (files, path, prefix) => {
        const blocks = files.map((file) => `<|file_sep|>${file.path}\n${file.text}`).join("");
        const prompt = `<|repo_name|>demo\n${blocks}<|file_sep|>${path}\n${qwen(prefix, "b")}`;
        expect(readPrompt(prompt)).toEqual(fillIn(prefix, "b", { repository: "demo", files, path }));
      }),
      SEEDED,
    );
  });

  test("keeps twinny's header, which is comments, ahead of the prefix", () => {
    const header = "\n# Language: Python (python) \n# File uri: file:///a.py (python) \n";
    expect(readPrompt(`<|file_sep|>#\nother\n\n<|file_sep|>${header}${qwen("a", "b")}`)).toEqual(
      fillIn(`${header.slice(1)}a`, "b", { files: [{ path: "#", text: "other\n\n" }] }),
    );
  });

  test("takes plain text ahead of the layout for a context file", () => {
    expect(readPrompt(`other\n${qwen("a", "b")}`)).toEqual(
      fillIn("a", "b", { files: [{ path: "tmp", text: "other\n" }] }),
    );
  });

  test("gives back the context files that Continue puts inside Codestral's layout", () => {
    expect(readPrompt("[SUFFIX]b[PREFIX]+++++ a.py \nA = 1\n\n+++++ b.py\nx = ")).toEqual(
      fillIn("x = ", "b", { path: "b.py", files: [{ path: "a.py", text: "A = 1\n" }] }),
    );
  });

  test("keeps only the last context files of very many", () => {
    const blocks = Array.from({ length: 1000 }, (_, index) => `<|file_sep|>${index}\n`).join("");
    const { files } = readPrompt(blocks + qwen("a", "b"));
    expect(files.length).toBeLessThanOrEqual(MAX_CONTEXT_FILES);
    expect(files.at(-1).path).toBe("998");
  });
});

describe("a prompt with a suffix", () => {
  const context = { path: "b.py", files: [{ path: "a.py", text: "A = 1\n" }] };

  test("is the prefix, even if it spells a whole layout", () => {
    expect(readPrompt(qwen("a", "b"), "")).toEqual(fillIn(qwen("a", "b"), ""));
  });

  test("loses Continue's blocks and internal marker for Qwen", () => {
    const marker = "<|system_separator_istruction_repository_level|>";
    expect(readPrompt(`<|repo_name|>demo\n<|file_sep|>a.py\nA = 1\n<|file_sep|>b.py${marker}x = `, "\n")).toEqual(
      fillIn("x = ", "\n", { ...context, repository: "demo" }),
    );
    expect(readPrompt(`x = "${marker}`, '"')).toEqual(fillIn(`x = "${marker}`, '"'));
  });

  test("loses Continue's blocks for Codestral", () => {
    expect(readPrompt("+++++ a.py \nA = 1\n\n+++++ b.py\nx = ", "\n")).toEqual(fillIn("x = ", "\n", context));
    expect(readPrompt("+++++ b.py\n", "\n")).toEqual(fillIn("", "\n", { path: "b.py" }));
  });
});

// Quadratic work on any of these would outlast the test.
test.each(["<|fim_prefix|>", "<|file_sep|>", "\n\n[SUFFIX]", "+++++  \n\n", "<PRE> ", " "])(
  "megabytes of %j are read without losing the text at the cursor",
  (unit) => {
    const flood = unit.repeat(4e6 / unit.length);
    expect(readPrompt(`${flood}${qwen("end", "b")}`)).toMatchObject({ kind: "fill-in", suffix: "b" });
    expect(readPrompt(`${flood}end`, "b").prefix.endsWith("end")).toBe(true);
  },
);
