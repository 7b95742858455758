import { LRUCache } from "lru-cache";
import type { Generation, GenerationSpec } from "./loop/generation.ts";
import { toBytes } from "./model/token-bytes.ts";
import { EXPIRING, RETENTION_MS } from "./retention.ts";

const MAX_BYTES = 32 * 2 ** 20;
const BYTES_PER = { promptToken: 16, output: 128 };
const MAX_PER_PLACE = 12;
/** Neither a new suggestion nor a step along one. */
const ASKED_AGAIN = -1;

export interface Continuation {
  generation: Generation;
  /** How much of its output the user has typed since. */
  typedBytes: number;
  /** At how many places in that output the user has asked so far, or `ASKED_AGAIN` if this place is an old one. */
  typedThrough: number;
}

interface Entry {
  generation: Generation;
  /** The values of `typedBytes` that it has answered. */
  served: Set<number>;
  addedAtMs: number;
  /** An estimate, as of when it has written all that it was asked for. */
  bytes: number;
}

/** Finds a generation, finished or still running, that already holds the answer to a request. */
export class RecentGenerations {
  readonly #byKind = new LRUCache<string, Entry[]>({
    ...EXPIRING,
    maxSize: MAX_BYTES,
    sizeCalculation: (entries, kind) => entries.reduce((sum, { bytes }) => sum + bytes, kind.length),
  });

  add(generation: Generation, maxTokens: number): void {
    const { kind } = generation.spec;
    const addedAtMs = performance.now();
    const bytes = generation.tokens.length * BYTES_PER.promptToken + maxTokens * BYTES_PER.output;
    const earlier = (this.#byKind.get(kind) ?? []).filter((entry) => addedAtMs - entry.addedAtMs < RETENTION_MS);
    this.#byKind.set(
      kind,
      [{ generation, served: new Set([0]), addedAtMs, bytes }, ...earlier].slice(0, MAX_PER_PLACE),
    );
  }

  /** A sampled generation answers each cursor position once: whoever asks again wants another suggestion. */
  claim(spec: GenerationSpec, maxTokens: number): Continuation | undefined {
    const { lead } = spec.prompt;
    const { temperature, seed } = spec.sampling;
    if (lead === undefined) return undefined;
    for (const { generation, served } of this.#byKind.get(spec.kind) ?? []) {
      const earlierLead = generation.spec.prompt.lead;
      if (earlierLead === undefined || !lead.startsWith(earlierLead)) continue;
      if (seed !== undefined && generation.spec.seed !== spec.seed) continue;
      const typed = toBytes(lead.slice(earlierLead.length));
      const isRepeat = served.has(typed.length);
      if (temperature > 0 && seed === undefined && isRepeat) continue;
      if (typed !== "" && !goesOnAfter(generation, typed, maxTokens)) continue;
      served.add(typed.length);
      return { generation, typedBytes: typed.length, typedThrough: isRepeat ? ASKED_AGAIN : served.size - 1 };
    }
    return undefined;
  }
}

function goesOnAfter(generation: Generation, typed: string, maxTokens: number): boolean {
  const written = generation.outputs.map(({ bytes }) => bytes).join("");
  return (
    written.startsWith(typed) && /[^ \t\n]/.test(written.slice(typed.length)) && generation.roomTokens >= maxTokens
  );
}
