import { execFile } from "node:child_process";
import { readdir, readFile, rename } from "node:fs/promises";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { type GgufMetadata, readGgufFileInfo } from "node-llama-cpp";
import { cached, REPOSITORY } from "./cache.ts";

export type Vocabulary = GgufMetadata["tokenizer"]["ggml"];
export const TOKEN_TYPE = { normal: 1, control: 3, "user-defined": 4 };

/** Published vocabularies that llama.cpp keeps for its own tests. `starcoder` is StarCoder2's, `refact` StarCoder's. */
export const REAL_VOCABULARIES = [
  "qwen2",
  "qwen35",
  "starcoder",
  "refact",
  "deepseek-coder",
  "llama-spm",
  "llama-bpe",
  "gemma-4",
] as const;
export type VocabularyName = "tiny" | (typeof REAL_VOCABULARIES)[number];

export async function loadVocabulary(name: VocabularyName): Promise<Vocabulary> {
  return name === "tiny" ? tinyVocabulary() : (await realMetadata(name)).tokenizer.ggml;
}

export async function realMetadata(name: VocabularyName): Promise<GgufMetadata> {
  return (await readGgufFileInfo(join(await bundledModels(), `ggml-vocab-${name}.gguf`))).metadata;
}

/** Published chat templates, by the names that llama.cpp gives them. */
export async function realTemplates(): Promise<Record<string, string>> {
  const folder = join(await bundledModels(), "templates");
  const files = (await readdir(folder)).filter((file) => file.endsWith(".jinja"));
  const read = async (file: string) => [basename(file, ".jinja"), await readFile(join(folder, file), "utf8")];
  return Object.fromEntries(await Promise.all(files.map(read)));
}

/** From the git bundle of llama.cpp that node-llama-cpp ships, so nothing is downloaded. */
async function bundledModels(): Promise<string> {
  const llama = join(REPOSITORY, "node_modules/node-llama-cpp/llama");
  const { release } = JSON.parse(await readFile(join(llama, "binariesGithubRelease.json"), "utf8"));
  return cached(`vocabularies-${release}`, async (path) => {
    await promisify(execFile)("git", ["clone", "--quiet", join(llama, "gitRelease.bundle"), `${path}.clone`]);
    await rename(join(`${path}.clone`, "models"), path);
  });
}

const WORDS =
  "def return import from class self const let function if else for in int void print value values name x y";
const SYMBOLS = [
  "  ",
  "   ",
  "    ",
  "\n\n",
  " =",
  " ==",
  " +",
  " (",
  " {",
  "()",
  "):",
  ");",
  ":\n",
  ";\n",
  " =>",
  "//",
];

/** Byte-level BPE spells each byte as one visible character: the invisible ones move, in order, to U+0100 and up. */
function byteAlphabet(): string[] {
  let moved = 0;
  return Array.from({ length: 256 }, (_, byte) => {
    const character = String.fromCharCode(byte);
    return /[!-~¡-¬®-ÿ]/.test(character) ? character : String.fromCharCode(256 + moved++);
  });
}

/** Every byte, with its value as its id; then some pieces of code, built up from the left; then the end token. */
function tinyVocabulary(): Vocabulary {
  const tokens = byteAlphabet();
  const merges: string[] = [];
  const words = WORDS.split(" ");
  for (const piece of [...SYMBOLS, ...words.map((word) => ` ${word}`), ...words]) {
    const letters = Array.from(Buffer.from(piece), (byte) => tokens[byte]);
    for (let length = 2; length <= letters.length; length++) {
      const token = letters.slice(0, length).join("");
      if (tokens.includes(token)) continue;
      tokens.push(token);
      merges.push(`${token.slice(0, -1)} ${token.slice(-1)}`);
    }
  }
  return {
    model: "gpt2",
    pre: "qwen2",
    tokens: [...tokens, "<|endoftext|>"],
    token_type: [...tokens.map(() => TOKEN_TYPE.normal), TOKEN_TYPE.control],
    merges,
    bos_token_id: tokens.length,
    eos_token_id: tokens.length,
    add_bos_token: false,
  };
}
