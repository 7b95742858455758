/** `at`, or one less where it would split a surrogate pair. */
export function characterBoundary(text: string, at: number): number {
  return (text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at;
}

export function firstCharacters(text: string, count: number): string {
  return text.slice(0, characterBoundary(text, count));
}

export function lastCharacters(text: string, count: number): string {
  return text.slice(characterBoundary(text, Math.max(0, text.length - count)));
}
