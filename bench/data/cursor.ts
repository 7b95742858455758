/** A file in an editor. */
export interface Cursor {
  text: string;
  offset: number;
}

export interface Window {
  /** Whole lines, each with its line break. */
  above: string;
  lineStart: string;
  lineEnd: string;
  /** From the break that ends the cursor's line. */
  below: string;
}

export const lineNumber = ({ text, offset }: Cursor): number => text.slice(0, offset).split("\n").length - 1;

export function windowAt({ text, offset }: Cursor, linesAbove = Infinity, linesBelow = Infinity): Window {
  const above = text.slice(0, offset).split("\n");
  const lineStart = above.pop() ?? "";
  const [lineEnd = "", ...below] = text.slice(offset).split("\n");
  return {
    above: [...above.slice(-linesAbove), ""].join("\n"),
    lineStart,
    lineEnd,
    below: ["", ...below.slice(0, linesBelow)].join("\n"),
  };
}

export const indentOf = (line: string): string => line.slice(0, line.length - line.trimStart().length);

/** What an editor closes as soon as it is opened. */
export const CLOSERS: Record<string, string> = { "(": ")", "[": "]", "{": "}", '"': '"', "'": "'", "`": "`" };
