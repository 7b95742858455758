import type { Family } from "./family.ts";

/** A family's spelling of the prefix, suffix and middle markers. */
type Triple = [pre: string, suf: string, mid: string];

const QWEN: Triple = ["<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>"];
const BIGCODE: Triple = ["<fim_prefix>", "<fim_suffix>", "<fim_middle>"];
const SANTACODER: Triple = ["<fim-prefix>", "<fim-suffix>", "<fim-middle>"];
const CODELLAMA: Triple = ["▁<PRE>", "▁<SUF>", "▁<MID>"];
const DEEPSEEK: Triple = ["<｜fim▁begin｜>", "<｜fim▁hole｜>", "<｜fim▁end｜>"];
const SEED: Triple = ["<[fim-prefix]>", "<[fim-suffix]>", "<[fim-middle]>"];

/** The three orders that models are trained on. `lead` is text that goes just ahead of the prefix. */
const inOrder = ([pre, suf, mid]: Triple, lead = "") => `${pre}${lead}{prefix}${suf}{suffix}${mid}`;
const swapped = ([pre, suf, mid]: Triple) => `${suf}{suffix}${pre}{prefix}${mid}`;
const joined = ([pre, suf, mid]: Triple, lead = "") => `${pre}${suf}{suffix}${mid}${lead}{prefix}`;

/** Qwen2.5-Coder's layout in any spelling. It is also what llama.cpp assumes of a GGUF's FIM metadata. */
export function qwenLayout(triple: Triple, repo?: string, file?: string): Omit<Family, "name" | "endTokens"> {
  const fill = inOrder(triple);
  if (repo === undefined || file === undefined) return { markers: triple, fill };
  return {
    markers: [...triple, repo, file],
    fill,
    repository: { header: `${repo}{repository}\n`, file: `${file}{path}\n{text}`, fill: `${file}{path}\n${fill}` },
  };
}

const qwen = {
  ...qwenLayout(QWEN, "<|repo_name|>", "<|file_sep|>"),
  endTokens: ["<|fim_pad|>", "<|endoftext|>", "<|im_end|>"],
};

/** For a family that was trained both ways: the usual order under its name, and the joined one as `NAME-joined`. */
const bothOrders = (name: string, describe: (order: typeof inOrder) => Omit<Family, "name">): Family[] => [
  { name, ...describe(inOrder) },
  { name: `${name}-joined`, ...describe(joined) },
];

export const KNOWN_FAMILIES: Family[] = [
  { name: "qwen2.5-coder", ...qwen },
  { name: "qwen3-coder", ...qwen },
  { name: "qwen3.5", ...qwen },
  {
    name: "codeqwen",
    ...qwenLayout(BIGCODE, "<reponame>", "<file_sep>"),
    endTokens: ["<fim_pad>", "<|endoftext|>", "<|im_end|>"],
  },
  ...bothOrders("codellama", (order) => ({
    markers: CODELLAMA,
    endTokens: ["▁<EOT>", "</s>"],
    // Training kept SentencePiece's automatic space ahead of the prefix, and removed it from the suffix.
    fill: order(CODELLAMA, " "),
  })),
  {
    name: "deepseek-coder",
    markers: DEEPSEEK,
    endTokens: ["<｜end▁of▁sentence｜>", "<|EOT|>"],
    fill: inOrder(DEEPSEEK),
    repository: { header: "", file: "# {path}\n{text}\n", fill: inOrder(DEEPSEEK) },
  },
  ...bothOrders("santacoder", (order) => ({
    markers: SANTACODER,
    endTokens: ["<fim-pad>", "<|endoftext|>"],
    fill: order(SANTACODER),
  })),
  ...bothOrders("starcoder", (order) => ({
    markers: BIGCODE,
    endTokens: ["<fim_pad>", "<|endoftext|>", "<filename>", "<reponame>"],
    fill: order(BIGCODE),
  })),
  ...bothOrders("starcoder2", (order) => ({
    markers: [...BIGCODE, "<repo_name>", "<file_sep>"],
    endTokens: ["<fim_pad>", "<|endoftext|>"],
    fill: order(BIGCODE),
    repository: {
      header: "<repo_name>{repository}",
      file: "<file_sep>{path}\n{text}",
      // Unlike Qwen's, the edited file's path is part of the prefix.
      fill: `<file_sep>${order(BIGCODE, "{path}\n")}`,
    },
  })),
  {
    name: "codegemma",
    markers: [...QWEN, "<|file_separator|>"],
    endTokens: ["<eos>", "<end_of_turn>"],
    fill: inOrder(QWEN),
    repository: { header: "", file: "{path}\n{text}<|file_separator|>", fill: `{path}\n${inOrder(QWEN)}` },
  },
  {
    name: "codestral",
    markers: ["[PREFIX]", "[SUFFIX]"],
    endTokens: ["[MIDDLE]", "</s>"],
    // The same kept space as CodeLlama's. The middle marker exists but is never sent.
    fill: "[SUFFIX]{suffix}[PREFIX] {prefix}",
  },
  ...bothOrders("granite", (order) => ({
    markers: BIGCODE,
    endTokens: ["<fim_pad>", "<|endoftext|>", "<|end_of_text|>", "<filename>", "<reponame>"],
    fill: order(BIGCODE),
  })),
  { name: "granite4", markers: QWEN, endTokens: ["<|fim_pad|>", "<|end_of_text|>"], fill: inOrder(QWEN) },
  { name: "seed-coder", markers: SEED, endTokens: ["<[end▁of▁sentence]>"], fill: swapped(SEED) },
  {
    name: "mellum",
    markers: [...BIGCODE, "<filename>"],
    endTokens: ["<fim_pad>", "<|endoftext|>"],
    fill: swapped(BIGCODE),
    repository: { header: "", file: "<filename>{path}\n{text}", fill: `<filename>{path}\n${swapped(BIGCODE)}` },
  },
];
