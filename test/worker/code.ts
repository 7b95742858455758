/** Lines of code that all differ, from their first character if `file` does. Each is about 12 tiny tokens. */
export function codeLines(count: number, file = 0): string[] {
  return Array.from({ length: count }, (_, line) => `v${file}_${line} = name(${(line * 7919 + file * 31) % 1000});\n`);
}

export const code = (lines: number, file = 0): string => codeLines(lines, file).join("");
