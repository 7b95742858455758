const RANKED_CHARACTERS = 48;

/**
 * The line start in `[from, to]` that ranks first by a hash of the text ahead of it. Ranges that overlap mostly agree
 * on it, so a cut made there holds still while the cursor moves.
 */
export function stillCut(text: string, from: number, to: number): number | undefined {
  let best: number | undefined;
  let bestRank = Infinity;
  for (let at = text.indexOf("\n", from - 1) + 1; at > 0 && at <= to; at = text.indexOf("\n", at) + 1) {
    const rank = rankAt(text, at);
    if (rank <= bestRank) [best, bestRank] = [at, rank];
  }
  return best;
}

function rankAt(text: string, at: number): number {
  let hash = 0;
  for (let i = Math.max(0, at - RANKED_CHARACTERS); i < at; i++) {
    hash = Math.imul(hash ^ text.charCodeAt(i), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  return hash >>> 0;
}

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
