import { MAX_CONTEXT_FILES } from "../inputs.ts";
import { type Context, readContextBlocks, startsWithBlocks, toFile } from "./context-blocks.ts";

/** What Continue leaves between its blocks and the prefix, for Qwen (misspelt there too) and for Mercury. */
const START_OF_PREFIX = /<\|system_separator_istruction_repository_level\|>|\n<\|fim_prefix\|>/;
const CODESTRAL_BLOCK = "+++++ ";
/** The edited file's heading is the one that does not end in a space. */
const CODESTRAL_EDITED = /(?:^|\n\n)\+{5} (.{0,1000}[^\s])\n/;

/** On routes that take a `suffix`, Continue still puts its context files into `prompt`. This takes them out. */
export function readPrefixedContext(prompt: string): Context {
  const marker = startsWithBlocks(prompt) && START_OF_PREFIX.exec(prompt);
  if (marker) return { ...readContextBlocks(prompt.slice(0, marker.index)), prefix: following(marker) };
  return readCodestralBlocks(prompt) ?? { prefix: prompt, files: [] };
}

export function readCodestralBlocks(prompt: string): Context | undefined {
  const heading = prompt.startsWith(CODESTRAL_BLOCK) && CODESTRAL_EDITED.exec(prompt);
  if (!heading) return undefined;
  const blocks = `\n\n${prompt.slice(0, heading.index)}`.split(`\n\n${CODESTRAL_BLOCK}`).slice(1);
  const files = blocks.slice(-MAX_CONTEXT_FILES).map((block) => toFile(`${block}\n`));
  return { files, path: heading[1], prefix: following(heading) };
}

const following = (match: RegExpExecArray) => match.input.slice(match.index + match[0].length);
