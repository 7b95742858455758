import { type ContextFile, type FillIn, MAX_CONTEXT_FILES, UNNAMED_FILE } from "../inputs.ts";

/** What a plugin wrote ahead of the edited file. `prefix` is any part of that which belongs to the file itself. */
export type Context = Omit<FillIn, "kind" | "suffix">;

const REPOSITORY_MARKER = /^(?:<\|repo_name\|>|<repo_name>|<reponame>)/;
/** No path starts with a quote: that is source which spells the marker. */
const FILE_MARKER = /(?:<\|file_sep\|>|<file_sep>|<\|file_separator\|>|<filename>)(?!["'`])/;

export const startsWithBlocks = (text: string): boolean =>
  REPOSITORY_MARKER.test(text) || text.slice(0, 32).search(FILE_MARKER) === 0;

/** Reads a repository's name and its files, each a path on one line and then text. The last is the edited one. */
export function readContextBlocks(head: string): Context {
  const [first = "", ...blocks] = head.split(FILE_MARKER);
  const named = REPOSITORY_MARKER.test(first);
  const repository = named ? first.replace(REPOSITORY_MARKER, "").trim() : undefined;
  const loose = named || first.trim() === "" ? [] : [{ path: UNNAMED_FILE, text: first }];
  const edited = toFile(blocks.pop() ?? "");
  return {
    repository,
    files: [...loose, ...blocks.slice(1 - MAX_CONTEXT_FILES).map(toFile)],
    path: edited.path || undefined,
    prefix: edited.text,
  };
}

export function toFile(block: string): ContextFile {
  const lineEnd = block.indexOf("\n");
  if (lineEnd < 0) return { path: block.trim(), text: "" };
  return { path: block.slice(0, lineEnd).trim(), text: block.slice(lineEnd + 1) };
}
