import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { toBuffer } from "../../worker/model/token-bytes.ts";
import { loadTokenizer } from "../support/engine.ts";
import { scratchFile } from "../support/scratch.ts";

const CODE = [
  "x = a ? b : c ; y . z , w ! = 's n't",
  "# 👩‍💻 naïve 日本語 ×÷ø\u00a0\u00ad",
  " one leading space",
  "        eight",
  "\n\n    after line breaks\n",
  "\tif (a) {\r\n\t\treturn;\r\n\t}  ",
  "<s> </s> <unk> <table> <0x41> [PAD151700] <|endoftext|>",
  "nul \0 escape \x1b",
  "",
];

const MODELS = {
  tiny: {},
  qwen2: { vocabulary: "qwen2" },
  qwen35: { vocabulary: "qwen35" },
  starcoder: { vocabulary: "starcoder" },
  refact: { vocabulary: "refact" },
  "deepseek-coder, whose markers are USER_DEFINED": { vocabulary: "deepseek-coder" },
  "llama-spm": { vocabulary: "llama-spm", markers: ["▁<PRE>", "▁<SUF>", "▁<MID>", "▁<EOT>"] },
  "llama-bpe": { vocabulary: "llama-bpe", markers: "qwen" },
  "gemma-4": { vocabulary: "gemma-4", markers: "qwen" },
  "tiny, with USER_DEFINED markers": { markerType: "user-defined", fimMetadata: true },
};

describe.for(Object.keys(MODELS))("on %s", (name) => {
  let model;
  let vocabulary;
  let markerIds;
  const roundTrip = (text) => toBuffer(vocabulary.bytesOf(vocabulary.tokenize(text))).toString();

  beforeAll(async () => {
    ({ model, vocabulary, markerIds } = await loadTokenizer(MODELS[name]));
    return () => model.dispose();
  });

  test.for(CODE)("%j comes back from its tokens", (text) => {
    expect(roundTrip(text)).toBe(text);
  });

  test("any text comes back from its tokens", () => {
    const piece = fc.oneof(
      fc.string(),
      fc.string({ unit: "grapheme" }),
      fc.constantFrom(" ", "  ", "\n", "\t", "\r\n"),
    );
    const text = fc.array(piece).map((pieces) => pieces.join(""));
    fc.assert(
      fc.property(text, (text) => {
        expect(roundTrip(text)).toBe(text);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  test("text that spells a marker stays text", () => {
    for (const marker of markerIds.keys()) {
      const text = `END = "${marker}"${marker}${marker}\n`.replaceAll("▁<", " <");
      expect(vocabulary.tokenize(text).filter((token) => vocabulary.isEnd(token))).toEqual([]);
      expect(roundTrip(text)).toBe(text);
    }
  });

  test("ordinary code gets the tokens that the engine gives a whole document", () => {
    const code = "def mean(values):\n    return sum(values) / len(values)  # <b>é</b>\n";
    expect(vocabulary.tokenize(vocabulary.startsWithSpace ? ` ${code}` : code)).toEqual(model.tokenize(code));
  });
});

test("the engine alone does take a USER_DEFINED marker's text for the marker", async () => {
  const { model, markerIds } = await loadTokenizer(MODELS["tiny, with USER_DEFINED markers"]);
  expect(model.tokenize("<|fim_prefix|>", false)).toEqual([markerIds.get("<|fim_prefix|>")]);
});

test("the padding that stands for a marker stays text too", async () => {
  const markers = { 151659: "<|fim_prefix|>", 151660: "<|fim_middle|>", 151661: "<|fim_suffix|>" };
  const added = Object.fromEntries(Object.entries(markers).map(([id, content]) => [id, { content }]));
  const tokenizerConfig = scratchFile("tokenizer_config.json", JSON.stringify({ added_tokens_decoder: added }));
  const { vocabulary } = await loadTokenizer({ vocabulary: "qwen2", markers: "none" }, { tokenizerConfig });

  expect(vocabulary.marker("<|fim_prefix|>")).toBe(151659);
  expect(vocabulary.tokenize("[PAD151659] <|fim_prefix|>")).not.toContain(151659);
});
