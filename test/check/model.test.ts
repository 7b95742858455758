import { describe, expect, test } from "vitest";
import { check } from "../../cli/check/check.ts";
import { recommend, type Trial } from "../../cli/check/compare-layouts.ts";
import { choosePassages } from "../../cli/check/cursors.ts";
import { readSource } from "../../cli/check/sources.ts";
import { parseSettings } from "../../cli/settings.ts";
import { instructName } from "../../worker/model/chat.ts";
import { scratchFile } from "../support/scratch.ts";
import { type TinyModelOptions, tinyModel } from "../support/tiny-model.ts";
import { code } from "../worker/code.ts";
import { capturePrinted } from "./printed.ts";

async function checkTiny(model: TinyModelOptions, files: string[] = []) {
  const flags = ["--model", await tinyModel(model), "--gpu", "off", "--slots", "2", "--context-size", "1024"];
  return check(parseSettings("check", flags), files);
}

test("a model is described, tried, and compared in both layouts on the files named", async () => {
  const printed = capturePrinted();
  await checkTiny({}, [scratchFile("my code.js", code(9))]);
  expect(printed()).toMatch(/Family +qwen2.5-coder\nOrder +prefix, suffix, middle.*\nMarkers +<\|fim_prefix\|>/);
  expect(printed()).toMatch(/Device +cpu.*\nMemory +[1-9]\d* MB of RAM/);
  expect(printed()).toMatch(/Warning +4 of 4 easy fills are wrong/);
  expect(printed()).toMatch(/9 lines of your files\ntyped-last +0 of 9.*\nplain +0 of 9.*\nLayout +Use --layout/);
  const [typedLast = 0, plain = 0] =
    printed()
      .match(/[\d.]+(?= prompt tokens)/g)
      ?.map(Number) ?? [];
  expect(plain).toBeGreaterThan(4 * typedLast);
});

test("a family that reads the suffix first needs no comparison", async () => {
  const printed = capturePrinted();
  await checkTiny({ markers: ["<[fim-prefix]>", "<[fim-middle]>", "<[fim-suffix]>"] });
  expect(printed()).toMatch(/Order +suffix, prefix, middle.*Layout +Either/s);
  expect(printed()).not.toContain("Comparing");
});

test("an instruct model without markers is named as such, and fails", async () => {
  const printed = capturePrinted();
  await expect(checkTiny({ name: "Tiny 1B Instruct", markers: "none" })).rejects.toThrow("cannot fill in");
  expect(printed()).toContain('"Tiny 1B Instruct" is the name of an instruct model');
});

test("a name that only contains the letters of a sign is no sign", async () => {
  expect(instructName({ general: { name: "Granite 4bit" } }, "granite.gguf")).toBeUndefined();
});

describe("a source file", () => {
  test("reads the same with a byte order mark and Windows line ends", async () => {
    expect(await readSource(scratchFile("a b.py", "\ufeffé = 1\r\nb = 2\r\n"))).toBe("é = 1\nb = 2\n");
  });

  test.each([
    ["UTF-16", Buffer.from("\ufeffa = 1", "utf16le")],
    ["UTF-16 without a mark", Buffer.from("a = 1", "utf16le")],
    ["Latin-1", Buffer.from("é = 1", "latin1")],
  ])("in %s is refused by name", async (_, bytes) => {
    await expect(readSource(scratchFile("old.py", bytes))).rejects.toThrow(/old\.py as a UTF-8 source file/);
  });

  test("without code is refused before any model is loaded", async () => {
    const settings = parseSettings("check", ["--model", "absent.gguf"]);
    await expect(check(settings, [scratchFile("a.py", "# only a comment\n")])).rejects.toThrow("no line of code");
  });
});

test("cursors lie inside distinct lines of every file, and lose none of its text", () => {
  const sources = [code(300, 1), code(300, 2).replaceAll("name", "🎉🎉")];
  const cursors = choosePassages(sources).flat();
  expect(new Set(cursors.map(({ suffix }) => suffix)).size).toBe(48);
  expect(new Set(cursors.map(({ prefix, rest, suffix }) => prefix + rest + suffix))).toEqual(new Set(sources));
  expect(cursors.filter(({ rest }) => !/^.+$/.test(rest) || !rest.isWellFormed())).toEqual([]);
});

test.each([
  ["plain, though slower, when it is clearly better", "10000000000", "01111111111", 9, "plain"],
  ["typed-last when it is faster and the lead of plain may be chance", "11100000", "00011111", 9, "typed-last"],
  ["typed-last, though slower, when it is clearly better", "111111", "100000", 1, "typed-last"],
  ["plain when it is faster and as good", "1100", "1100", 1, "plain"],
])("the advice is %s", (_, typedLast, plain, plainMs, layout) => {
  const trial = (marks: string, ms: number): Trial => ({
    right: Array.from(marks, (mark) => mark === "1"),
    keystrokes: [{ text: "", ms, computedTokens: 1 }],
  });
  expect(recommend({ "typed-last": trial(typedLast, 5), plain: trial(plain, plainMs) }).layout).toBe(layout);
});
