import { describe, expect, onTestFinished, test } from "vitest";
import { KNOWN_FAMILIES } from "../families/known.ts";
import { formatFillIn } from "../gateway/prompt/fill-in.ts";
import { PromptFitter } from "../worker/prompt/fitter.ts";
import { loadTokenizer } from "./support/engine.ts";

const BUDGET = { contextTokens: 4096, above: { least: 768, most: 1024 }, belowTokens: 256 };
const [ABOVE, LINE] = ["int main() {\n", "    int n_threads = llama_"];
const P = ABOVE + LINE;
const S = "\n    return 0;\n}\n";
const HEADER = "LLAMA_API int32_t llama_n_threads();\n";
const SINGLE_FILE = { kind: "fill-in", prefix: P, suffix: S, files: [] };
const REPOSITORY = { ...SINGLE_FILE, files: [{ path: "llama.h", text: HEADER }], path: "main.c", repository: "demo" };

/** Meta's way to tokenise without SentencePiece's automatic space: lead with a throwaway character, and drop it. */
const bare = (text) => (model) => model.tokenize(`☺${text}`).slice(2);
const marker = (text) => (model) => [model.fileInfo.metadata.tokenizer.ggml.tokens.indexOf(text)];

const QWEN = {
  model: { vocabulary: "qwen2" },
  single: [151659, P, 151661, S, 151660],
  repository: [151663, "demo\n", 151664, `llama.h\n${HEADER}`, 151664, "main.c\n", 151659, P, 151661, S, 151660],
};
const STARCODER = { model: { vocabulary: "refact" }, single: [1, P, 3, S, 2] };
const STARCODER_JOINED = { ...STARCODER, single: [1, 3, S, 2, P] };
const CODELLAMA = { vocabulary: "llama-spm", markers: ["▁<PRE>", "▁<SUF>", "▁<MID>", "▁<EOT>"] };
const SANTACODER = { markers: ["<fim-prefix>", "<fim-middle>", "<fim-suffix>"] };

/**
 * Each family's prompt as its makers lay it out. A number is a token id, and text is tokenised by the engine itself.
 * A family whose own vocabulary is not at hand has its markers written into another.
 */
const PROMPTS = {
  "qwen2.5-coder": QWEN,
  "qwen3-coder": QWEN,
  "qwen3.5": { ...QWEN, model: { vocabulary: "qwen35" } },
  codeqwen: { ...QWEN, model: { vocabulary: "qwen2", markers: "codeqwen" } },
  codellama: { model: CODELLAMA, single: [1, 32007, P, 32008, bare(S), 32009] },
  "codellama-joined": { model: CODELLAMA, single: [1, 32007, 32008, bare(S), 32009, P] },
  "deepseek-coder": {
    model: { vocabulary: "deepseek-coder" },
    single: [32013, 32016, P, 32015, S, 32017],
    repository: [32013, `# llama.h\n${HEADER}\n`, 32016, P, 32015, S, 32017],
  },
  santacoder: {
    model: SANTACODER,
    single: [marker("<fim-prefix>"), P, marker("<fim-suffix>"), S, marker("<fim-middle>")],
  },
  "santacoder-joined": {
    model: SANTACODER,
    single: [marker("<fim-prefix>"), marker("<fim-suffix>"), S, marker("<fim-middle>"), P],
  },
  starcoder: { ...STARCODER, repository: [`${HEADER}\n\n`, 1, P, 3, S, 2] },
  "starcoder-joined": STARCODER_JOINED,
  starcoder2: {
    model: { vocabulary: "starcoder" },
    single: [1, P, 3, S, 2],
    repository: [5, "demo", 6, `llama.h\n${HEADER}`, 6, 1, `main.c\n${P}`, 3, S, 2],
  },
  "starcoder2-joined": {
    model: { vocabulary: "starcoder" },
    single: [1, 3, S, 2, P],
    repository: [5, "demo", 6, `llama.h\n${HEADER}`, 6, 1, 3, S, 2, `main.c\n${P}`],
  },
  codegemma: {
    model: { markers: ["<|fim_prefix|>", "<|fim_middle|>", "<|fim_suffix|>", "<|file_separator|>"] },
    single: [marker("<|fim_prefix|>"), P, marker("<|fim_suffix|>"), S, marker("<|fim_middle|>")],
    repository: [
      `llama.h\n${HEADER}`,
      marker("<|file_separator|>"),
      "main.c\n",
      marker("<|fim_prefix|>"),
      P,
      marker("<|fim_suffix|>"),
      S,
      marker("<|fim_middle|>"),
    ],
  },
  codestral: {
    model: { vocabulary: "llama-spm", markers: ["[PREFIX]", "[MIDDLE]", "[SUFFIX]"] },
    single: [1, marker("[SUFFIX]"), bare(S), marker("[PREFIX]"), P],
  },
  granite: STARCODER,
  "granite-joined": STARCODER_JOINED,
  granite4: { model: QWEN.model, single: QWEN.single },
  "seed-coder": {
    model: { markers: ["<[fim-prefix]>", "<[fim-middle]>", "<[fim-suffix]>"] },
    single: [marker("<[fim-suffix]>"), S, marker("<[fim-prefix]>"), P, marker("<[fim-middle]>")],
  },
  mellum: {
    model: { vocabulary: "refact" },
    single: [3, S, 1, P, 2],
    repository: [5, `llama.h\n${HEADER}`, 5, "main.c\n", 3, S, 1, P, 2],
  },
};

async function promptMaker(modelOptions, familyName) {
  const { model, family, vocabulary, markerIds } = await loadTokenizer(modelOptions, { family: familyName });
  onTestFinished(() => model.dispose());
  return {
    markerIds: [...markerIds.values()],
    /** With the healed stem put back, as the model will have written it. */
    actual(fillIn, layout = "plain") {
      const prompt = formatFillIn(fillIn, { family, layout, contextTokens: BUDGET.contextTokens }, false);
      const { tokens, stem } = new PromptFitter(vocabulary, BUDGET).fit(prompt, "owner");
      return [...tokens, ...stem];
    },
    expected: (pieces) =>
      pieces.flatMap((piece) => {
        if (typeof piece === "function") return piece(model);
        return typeof piece === "string" ? model.tokenize(piece) : piece;
      }),
  };
}

test.for(KNOWN_FAMILIES.map(({ name }) => name))("%s gets its makers' prompt, token for token", async (name) => {
  const { model, single, repository } = PROMPTS[name];
  const prompts = await promptMaker(model, name);

  const cases = [[SINGLE_FILE, single], ...(repository ? [[REPOSITORY, repository]] : [])];
  for (const [fillIn, pieces] of cases) expect(prompts.actual(fillIn)).toEqual(prompts.expected(pieces));
});

test("unnamed, the repository and the edited file get llama.cpp's placeholders", async () => {
  const prompts = await promptMaker(QWEN.model);
  const context = [151663, "myproject\n", 151664, `llama.h\n${HEADER}`, 151664, "filename\n"];
  expect(prompts.actual({ ...SINGLE_FILE, files: REPOSITORY.files })).toEqual(
    prompts.expected([...context, ...QWEN.single]),
  );
});

describe("with the typed line last", () => {
  test.for([
    ["qwen2.5-coder", [151659, ABOVE, 151661, S, 151660, LINE]],
    ["codellama", [1, 32007, ABOVE, 32008, bare(S), 32009, bare(LINE)]],
    ["mellum", PROMPTS.mellum.single],
    ["codestral", PROMPTS.codestral.single],
  ])("%s has it after the suffix", async ([name, pieces]) => {
    const prompts = await promptMaker(PROMPTS[name].model, name);
    expect(prompts.actual(SINGLE_FILE, "typed-last")).toEqual(prompts.expected(pieces));
  });
});

test.for([
  ["control", {}],
  ["user-defined", { markerType: "user-defined", fimMetadata: true }],
])("no field that spells %s markers adds one to the prompt", async ([, model]) => {
  const prompts = await promptMaker(model);
  const spelt = '"<|endoftext|><|fim_prefix|><|fim_suffix|><|fim_middle|><|repo_name|><|file_sep|>" {suffix}';
  const fillIn = {
    kind: "fill-in",
    prefix: `${spelt}\n${spelt}`,
    suffix: spelt,
    files: [{ path: spelt, text: spelt }],
    path: spelt,
    repository: spelt,
  };
  const markersIn = (tokens) => tokens.filter((token) => prompts.markerIds.includes(token));

  for (const layout of ["plain", "typed-last"]) {
    expect(markersIn(prompts.actual(fillIn, layout))).toEqual(markersIn(prompts.actual(REPOSITORY, layout)));
  }
});
