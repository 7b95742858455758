import type { FillIn } from "./inputs.ts";

/** Models read and write `\n`. A byte order mark is no part of the code either. */
export const toUnixText = (text: string): string => text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");

export function withUnixText(fillIn: FillIn): FillIn {
  const files = fillIn.files.map(({ path, text }) => ({ path, text: toUnixText(text) }));
  return { ...fillIn, prefix: toUnixText(fillIn.prefix), suffix: toUnixText(fillIn.suffix), files };
}

/** Goes by the line break nearest to the cursor, since a plugin may put lines of its own ahead of the file. */
export function usesCrLf({ prefix, suffix }: FillIn): boolean {
  const above = prefix.lastIndexOf("\n");
  return above >= 0 ? prefix[above - 1] === "\r" : suffix[suffix.indexOf("\n") - 1] === "\r";
}
