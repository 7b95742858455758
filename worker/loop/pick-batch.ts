import type { Generation } from "./generation.ts";
import type { Running } from "./scheduler.ts";

/** A keystroke's few new tokens go in with the decodes. More than this is prefill. */
export const MAX_DECODE_TOKENS = 16;

export const pendingTokens = ({ generation, slot }: Running): number => generation.tokens.length - slot.tokens.length;
export const isDecoding = (run: Running): boolean => pendingTokens(run) <= MAX_DECODE_TOKENS;

interface Standing {
  /** Lower goes first. */
  rank(generation: Generation): number;
  flooders: Set<string>;
  /** The last step was a chunk of prefill. */
  prefilled: boolean;
}

/** What the next step evaluates: one chunk of one prompt, or all the decodes. */
export function pickBatch(running: Running[], standing: Standing): { prefill: Running } | { decodes: Running[] } {
  const ownerOf = ({ generation }: Running) => generation.spec.owner;
  const inTurn = running
    .map((run) => ({ run, rank: standing.rank(run.generation) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ run }) => run);
  const [first] = inTurn;
  // A chunk is long beside a decode, so it never comes twice in a row while one waits, unless that is another's flood.
  const isOwed = (run: Running) =>
    isDecoding(run) && (!standing.flooders.has(ownerOf(run)) || (first && ownerOf(run) === ownerOf(first)));
  if (first && !isDecoding(first) && !(standing.prefilled && running.some(isOwed))) return { prefill: first };
  // Each sequence slows the whole pass, so a flood sits out while it is someone else's turn.
  const leader = inTurn.find(isDecoding);
  const joins = (run: Running) => (leader && ownerOf(run) === ownerOf(leader)) || !standing.flooders.has(ownerOf(run));
  return { decodes: running.filter((run) => isDecoding(run) && joins(run)) };
}
