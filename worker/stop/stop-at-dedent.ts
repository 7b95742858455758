import type { Verdict } from "./rule.ts";

/** llama.cpp's `n_indent`: the line break and the short indent remain, and an empty line counts as unindented. */
export function stopAtDedent(text: string, minIndent: number): Verdict {
  for (const { 0: lineStart, index } of text.matchAll(/\n[ \t]*(?=[^ \t])/g)) {
    if (lineStart.length - 1 < minIndent) {
      return { text: text.slice(0, index + lineStart.length), finish: { reason: "limit" } };
    }
  }
  return { text };
}
