import { readGgufFileInfo } from "node-llama-cpp";
import { describe, expect, test } from "vitest";
import { familySchema } from "../../families/family.ts";
import { KNOWN_FAMILIES } from "../../families/known.ts";
import { detectFamily } from "../../worker/model/detect-family.ts";
import { scratchFile } from "../support/scratch.ts";
import { tinyModel } from "../support/tiny-model.ts";
import { realMetadata } from "../support/vocabularies.ts";

const QWEN = ["<|fim_prefix|>", "<|fim_middle|>", "<|fim_suffix|>"];
const BIGCODE = ["<fim_prefix>", "<fim_middle>", "<fim_suffix>"];
const REMEDIES = /cannot fill in.*--model.*--family.*--tokenizer-config/;

const metadataOf = async (options) => (await readGgufFileInfo(await tinyModel(options))).metadata;
const detect = async (model, options) => detectFamily(await metadataOf(model), options);

function tokenizerConfig(firstId, markers) {
  const added = markers.map((content, index) => [firstId + index, { content, special: false }]);
  return scratchFile("tokenizer_config.json", JSON.stringify({ added_tokens_decoder: Object.fromEntries(added) }));
}

test.for(KNOWN_FAMILIES)("$name would pass as a family file", (family) => {
  expect(familySchema.parse(family)).toEqual(family);
});

describe("from the vocabulary", () => {
  test.for([
    ["qwen2.5-coder", {}],
    ["qwen3-coder", { name: "Qwen3 Coder 30B A3B" }],
    ["qwen3.5", { architecture: "qwen35" }],
    ["codeqwen", { markers: "codeqwen" }],
    ["codellama", { markers: ["▁<PRE>", "▁<SUF>", "▁<MID>", "▁<EOT>"] }],
    ["santacoder", { markers: ["<fim-prefix>", "<fim-middle>", "<fim-suffix>"] }],
    ["codegemma", { markers: [...QWEN, "<|file_separator|>"] }],
    ["codestral", { markers: ["[PREFIX]", "[MIDDLE]", "[SUFFIX]"] }],
    ["granite", { name: "Granite 8b Code Base", markers: [...BIGCODE, "<reponame>"] }],
    ["granite4", { name: "Granite 4.0 350m Base", markers: QWEN }],
    ["seed-coder", { markers: ["<[fim-prefix]>", "<[fim-middle]>", "<[fim-suffix]>"] }],
    ["mellum", { name: "Mellum 4b Base", markers: [...BIGCODE, "<filename>", "<reponame>"] }],
  ])("%s is told from the families that spell their markers alike", async ([name, model]) => {
    expect(await detect(model)).toMatchObject({ family: { name }, source: "vocabulary" });
  });

  test.for([
    ["starcoder", "starcoder2", { "<fim_prefix>": 1, "<fim_middle>": 2, "<fim_suffix>": 3, "<file_sep>": 6 }],
    ["refact", "starcoder", { "<|endoftext|>": 0, "<fim_prefix>": 1, "<filename>": 5, "<reponame>": 18 }],
    ["deepseek-coder", "deepseek-coder", { "<｜fim▁begin｜>": 32016, "<｜fim▁hole｜>": 32015, "<|EOT|>": 32021 }],
  ])("the published %s vocabulary is %s, with its makers' ids", async ([vocabulary, name, ids]) => {
    const { family, markerIds } = await detectFamily(await realMetadata(vocabulary));
    expect(family.name).toBe(name);
    expect(Object.fromEntries(markerIds)).toMatchObject(ids);
  });

  test("a model without the repository markers keeps only the single-file layout", async () => {
    const { family, markerIds } = await detect({ markers: [...QWEN, "<|file_sep|>"] });
    expect(family.repository).toBeUndefined();
    expect(family.markers).not.toContain("<|repo_name|>");
    expect(new Set(markerIds.keys())).toEqual(new Set([...QWEN, "<|file_sep|>", "<|endoftext|>"]));
  });

  test.for([
    ["no markers", "none"],
    ["no middle marker", ["<|fim_prefix|>", "<|fim_suffix|>"]],
    ["only the file markers, as SmolLM2 has", ["<repo_name>", "<reponame>", "<file_sep>", "<filename>"]],
  ])("a model with %s is refused, with the remedies", async ([, markers]) => {
    await expect(detect({ markers })).rejects.toThrow(REMEDIES);
  });
});

describe("from GGUF metadata", () => {
  test("markers that no family has get llama.cpp's layout", async () => {
    const { family, source } = await detect({ markers: ["<P>", "<M>", "<S>", "<X>", "<R>", "<F>"], fimMetadata: true });
    expect(source).toBe("GGUF metadata");
    expect(family).toMatchObject({ fill: "<P>{prefix}<S>{suffix}<M>", endTokens: expect.arrayContaining(["<X>"]) });
    expect(family.repository).toMatchObject({ header: "<R>{repository}\n", file: "<F>{path}\n{text}" });
  });

  test("a known family keeps its own order, which metadata cannot state", async () => {
    const markers = ["<[fim-prefix]>", "<[fim-middle]>", "<[fim-suffix]>"];
    expect((await detect({ markers, fimMetadata: true })).family.name).toBe("seed-coder");
  });

  test("the markers that it names win over others in the vocabulary", async () => {
    const markers = [...BIGCODE, "<fim_pad>", "<r>", "<f>", ...QWEN];
    expect((await detect({ markers })).family.name).toBe("qwen2.5-coder");
    expect((await detect({ markers, fimMetadata: true })).family.name).toBe("starcoder");
  });

  test("ids beyond the vocabulary, as old conversions of CodeLlama 34B have, count for nothing", async () => {
    const metadata = await realMetadata("llama-spm");
    Object.assign(metadata.tokenizer.ggml, { prefix_token_id: 32007, suffix_token_id: 32008, middle_token_id: 32009 });
    await expect(detectFamily(metadata)).rejects.toThrow(REMEDIES);
  });
});

describe("from a tokenizer config", () => {
  test("markers are found where the vocabulary has only padding", async () => {
    const metadata = await realMetadata("qwen2");
    await expect(detectFamily(metadata)).rejects.toThrow(REMEDIES);

    const config = tokenizerConfig(151659, [...QWEN, "<|fim_pad|>", "<|repo_name|>", "<|file_sep|>"]);
    const { family, markerIds, source } = await detectFamily(metadata, { tokenizerConfig: config });
    expect([family.name, source]).toEqual(["qwen2.5-coder", "tokenizer config"]);
    expect(Object.fromEntries(markerIds)).toMatchObject({ "<|fim_suffix|>": 151661, "<|file_sep|>": 151664 });
  });

  test("the vocabulary wins where both have a marker", async () => {
    const metadata = await realMetadata("starcoder");
    const { markerIds } = await detectFamily(metadata, { tokenizerConfig: tokenizerConfig(10, BIGCODE) });
    expect(markerIds.get("<fim_prefix>")).toBe(1);
  });

  test.for([
    ["words", 500],
    ["the end token", 151643],
    ["nothing", 200000],
  ])("another model's config, whose markers fall on %s, is refused", async ([, firstId]) => {
    const options = { tokenizerConfig: tokenizerConfig(firstId, QWEN) };
    await expect(detectFamily(await realMetadata("qwen2"), options)).rejects.toThrow(
      /tokenizer_config.json lists none/,
    );
  });

  test("a file of another kind is named, with the field that it lacks", async () => {
    const options = { tokenizerConfig: scratchFile("config.json", '{"model_type": "qwen2"}') };
    await expect(detect({}, options)).rejects.toThrow(/config\.json.*added_tokens_decoder/s);
  });
});

describe("by hand", () => {
  const custom = { name: "ours", markers: ["<A>", "<B>"], fill: "<A>{suffix}<B>{prefix}" };
  const model = { markers: ["<A>", "<B>"] };

  test("a name chooses another trained order, over the metadata", async () => {
    const { family } = await detect({ markers: BIGCODE, fimMetadata: true }, { family: "starcoder-joined" });
    expect(family.fill).toBe("<fim_prefix><fim_suffix>{suffix}<fim_middle>{prefix}");
  });

  test("a family whose markers the model lacks is refused, naming them", async () => {
    await expect(detect({}, { family: "codellama" })).rejects.toThrow(/lacks ▁<PRE> ▁<SUF> ▁<MID>.*--tokenizer-config/);
  });

  test("an unknown name is answered with the known ones", async () => {
    await expect(detect({}, { family: "qwen" })).rejects.toThrow(/"qwen".*qwen2\.5-coder.*mellum/);
  });

  test("a family file works as Windows editors save it", async () => {
    const saved = `\uFEFF${JSON.stringify(custom, null, 2).replaceAll("\n", "\r\n")}`;
    const { family, markerIds } = await detect(model, { family: scratchFile("ours.json", saved) });
    expect(family).toMatchObject(custom);
    expect([...markerIds.keys()]).toEqual(["<A>", "<B>"]);
  });

  test.for([
    ["broken JSON", "{name:", "JSON"],
    ["UTF-16", Buffer.from("\uFEFF{}", "utf16le"), "utf-8"],
    ["a misspelt field", JSON.stringify({ ...custom, endtokens: [] }), "endtokens"],
    ["no slot for the suffix", JSON.stringify({ ...custom, fill: "<A><B>{prefix}" }), "exactly once"],
    ["a misspelt marker", JSON.stringify({ ...custom, fill: "<A>{suffix}<b>{prefix}" }), "No template uses <B>"],
  ])("a family file with %s is named, with the cause", async ([, content, cause]) => {
    const family = scratchFile("ours.json", content);
    await expect(detect(model, { family })).rejects.toThrow("ours.json");
    await expect(detect(model, { family })).rejects.toThrow(cause);
  });

  test("a missing family file is named", async () => {
    await expect(detect(model, { family: "absent.json" })).rejects.toThrow(/absent\.json.*no such file/);
  });
});
