import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Random } from "../measure/random.ts";
import { PACKAGES } from "../paths.ts";
import { llamaCppSource } from "./llama-cpp-source.ts";

export interface SourceFile {
  filename: string;
  text: string;
}

/** Real code that `npm ci` has already brought. */
const ORIGINS = {
  cpp: { extension: ".cpp", folder: () => join(llamaCppSource(), "common") },
  python: { extension: ".py", folder: () => join(llamaCppSource(), "conversion") },
  typescript: { extension: ".ts", folder: () => join(PACKAGES, "zod", "src", "v4", "core") },
  javascript: { extension: ".js", folder: () => join(PACKAGES, "express", "lib") },
};

export type Language = keyof typeof ORIGINS;
export const LANGUAGES = Object.keys(ORIGINS) as Language[];

/** More than the 256 lines above and 64 below that an editor sends. */
const FEWEST_LINES = 400;
const CHUNK_LINES = 32;

export function sourceFiles(language: Language, seed: number): SourceFile[] {
  const { extension, folder } = ORIGINS[language];
  const files = readdirSync(folder())
    .filter((filename) => filename.endsWith(extension))
    .sort()
    .map((filename) => ({ filename, text: readFileSync(join(folder(), filename), "utf8") }))
    .filter(({ text }) => text.split("\n").length >= FEWEST_LINES);
  return new Random(seed, language).shuffled(files);
}

/** The lines around `line`, as many as llama.vim keeps for context. */
export function chunkAround({ filename, text }: SourceFile, line: number): SourceFile {
  const first = Math.max(0, line - CHUNK_LINES / 2);
  return { filename, text: [...text.split("\n").slice(first, first + CHUNK_LINES), ""].join("\n") };
}
