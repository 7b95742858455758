const RANKED_CHARACTERS = 48;

export interface LineStart {
  at: number;
  /** How far into the text it is, in whatever a step counts. */
  offset: number;
}

/** Where the lines in `[from, to]` start, except for the text's first. */
export function lineStarts(text: string, from: number, to: number): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf("\n", from - 1) + 1; at > 0 && at <= to; at = text.indexOf("\n", at) + 1) starts.push(at);
  return starts;
}

/** The line start in `[from, to]` that ranks first by a hash of the text ahead of it. Ranges that overlap mostly agree. */
export function findAnchor(text: string, from: number, to: number): number | undefined {
  const starts = lineStarts(text, from, to);
  return starts[indexOfAnchor(text, starts)];
}

/**
 * One of `starts`, within a `step` of the last and not ahead of `earliest`, that holds still while they slide along.
 *
 * A request does not say where in its file it is, so the cuts are counted off in whole steps from an anchor. That way
 * the cut moves about once a step. An anchor within the last step would move twice as often.
 */
export function stillCut(text: string, starts: LineStart[], step: number, earliest: number): number | undefined {
  const places = starts.map(({ at }) => at);
  const [anchor, last] = [starts[indexOfAnchor(text, places)], starts.at(-1)];
  if (!anchor || !last) return undefined;
  const lastStep = last.offset - ((last.offset - anchor.offset) % step);
  return starts.find(({ at, offset }) => offset >= lastStep && at >= earliest)?.at;
}

/** The last of equals, or -1 if there are no starts. */
function indexOfAnchor(text: string, starts: number[]): number {
  const ranks = starts.map((at) => rankAt(text, at));
  return ranks.lastIndexOf(ranks.reduce((least, rank) => Math.min(least, rank), Infinity));
}

function rankAt(text: string, at: number): number {
  let hash = 0;
  for (let i = Math.max(0, at - RANKED_CHARACTERS); i < at; i++) {
    hash = Math.imul(hash ^ text.charCodeAt(i), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  return hash >>> 0;
}
