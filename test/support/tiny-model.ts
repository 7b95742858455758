import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { cached } from "./cache.ts";
import { type NetworkOptions, randomNetwork } from "./random-network.ts";
import { loadVocabulary, TOKEN_TYPE, type Vocabulary, type VocabularyName } from "./vocabularies.ts";
import { type GgufValue, writeGguf } from "./write-gguf.ts";

/** In the order of `FIM_KEYS`, which is that of Qwen's ids. */
const MARKERS = {
  qwen: ["<|fim_prefix|>", "<|fim_middle|>", "<|fim_suffix|>", "<|fim_pad|>", "<|repo_name|>", "<|file_sep|>"],
  codeqwen: ["<fim_prefix>", "<fim_middle>", "<fim_suffix>", "<fim_pad>", "<reponame>", "<file_sep>"],
  /** Slots whose text was lost in conversion. */
  padding: ["[PAD0]", "[PAD1]", "[PAD2]", "[PAD3]", "[PAD4]", "[PAD5]"],
  none: [],
};
const FIM_KEYS = ["pre", "mid", "suf", "pad", "rep", "sep"].map((role) => `fim_${role}_token_id`);

/** Where the published models have the markers that these vocabularies lack. Elsewhere they go at the end. */
const FIRST_MARKER_ID: Partial<Record<VocabularyName, number>> = { qwen2: 151659, qwen35: 151659, "llama-spm": 32007 };

export interface TinyModelOptions
  extends Partial<Pick<NetworkOptions, "architecture" | "seed" | "contextTokens" | "width">> {
  name?: string;
  vocabulary?: VocabularyName;
  /** Written into the vocabulary. By default Qwen's, except in a real vocabulary that is not Qwen's. */
  markers?: keyof typeof MARKERS | string[];
  /** llama.cpp makes a marker that it knows by its text a control token, unless `fimMetadata` names it. */
  markerType?: "control" | "user-defined";
  fimMetadata?: boolean;
  /** Tokens, as the vocabulary spells them, that the model writes within a few steps. */
  favours?: string[];
  chatTemplate?: string;
  toolTemplate?: string;
}

const GENERATOR_SOURCE = ["tiny-model", "random-network", "vocabularies", "write-gguf"].map((name) =>
  readFileSync(join(import.meta.dirname, `${name}.ts`), "utf8"),
);

/**
 * The path of a GGUF with random weights. Greedily it writes printable ASCII in short lines, which depend on the whole
 * prompt, and never ends unless it `favours` an end token.
 */
export function tinyModel(options: TinyModelOptions = {}): Promise<string> {
  const key = createHash("sha256").update(JSON.stringify([options, GENERATOR_SOURCE]));
  return cached(`tiny-${key.digest("hex").slice(0, 12)}.gguf`, (path) => writeTinyModel(path, options));
}

async function writeTinyModel(path: string, options: TinyModelOptions) {
  const { name = "Tiny", vocabulary = "tiny", architecture = "llama", seed = 1, contextTokens = 8192 } = options;
  const tokenizer = withMarkers(await loadVocabulary(vocabulary), options);
  const { hyperparameters, tensors } = randomNetwork({
    architecture,
    seed,
    contextTokens,
    width: options.width ?? (vocabulary === "tiny" ? 128 : 32),
    loudness: tokenizer.tokens.map((token, id) => loudness(token, tokenizer.token_type[id], options.favours)),
  });
  const metadata = {
    ...under("general", { architecture, name }),
    ...under(architecture, hyperparameters),
    ...under("tokenizer.ggml", tokenizer),
    ...(options.chatTemplate && { "tokenizer.chat_template": options.chatTemplate }),
    ...(options.toolTemplate && { "tokenizer.chat_template.tool_use": options.toolTemplate }),
  };
  await writeGguf(path, metadata, tensors);
}

function withMarkers(base: Vocabulary, options: TinyModelOptions) {
  const { vocabulary = "tiny", markerType = "control", fimMetadata = false } = options;
  const { markers = /tiny|qwen/.test(vocabulary) ? "qwen" : "none" } = options;
  const spellings = typeof markers === "string" ? MARKERS[markers] : markers;
  const firstId = FIRST_MARKER_ID[vocabulary] ?? base.tokens.length;
  const size = Math.max(base.tokens.length, spellings.length && firstId + spellings.length);

  const tokens = Array.from({ length: size }, (_, id) => spellings[id - firstId] ?? base.tokens[id] ?? `[PAD${id}]`);
  const typeOf = (id: number) => (spellings[id - firstId] ? TOKEN_TYPE[markerType] : base.token_type[id]);
  const declared = fimMetadata ? FIM_KEYS.slice(0, spellings.length) : [];
  return {
    ...base,
    tokens,
    token_type: Int32Array.from(tokens, (_, id) => typeOf(id) ?? TOKEN_TYPE.control),
    ...(base.scores && { scores: Float32Array.from(tokens, (_, id) => base.scores?.[id] ?? 0) }),
    ...Object.fromEntries(declared.map((key, index) => [key, firstId + index])),
  };
}

/** Ġ and ▁ are how vocabularies spell a space, and Ċ a line break. */
function loudness(token: string, type: number | undefined, favours: string[] = []): number {
  if (favours.includes(token)) return 100;
  if (type !== TOKEN_TYPE.normal || !/^[!-~Ġ▁Ċ]+$/.test(token)) return 0;
  return token.includes("Ċ") ? 6 : 4;
}

function under(prefix: string, values: object): Record<string, GgufValue> {
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [`${prefix}.${key}`, value]));
}
