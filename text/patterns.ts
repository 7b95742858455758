export const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Finds each of `strings`, the longest where several start at one place, and captures it. */
export function anyOf(strings: string[]): RegExp {
  const options = strings.toSorted((a, b) => b.length - a.length).map(literal);
  return new RegExp(`(${options.join("|") || "(?!)"})`, "g");
}

/** `text` without the longest ending that could grow into one of `strings`. */
export function holdPartialMatch(text: string, strings: string[]): string {
  let held = 0;
  for (const string of strings) {
    for (let length = Math.min(string.length - 1, text.length); length > held; length--) {
      if (text.endsWith(string.slice(0, length))) held = length;
    }
  }
  return text.slice(0, text.length - held);
}
