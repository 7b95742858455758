import { LRUCache } from "lru-cache";
import type { Generation, GenerationSpec } from "./loop/generation.ts";
import { toBytes } from "./model/token-bytes.ts";
import { EXPIRING } from "./retention.ts";

const MAX_TOKENS = 500_000;
const MAX_PER_PLACE = 12;

export interface Continuation {
  generation: Generation;
  /** How much of its output the user has typed since. */
  typedBytes: number;
}

interface Entry {
  generation: Generation;
  /** The values of `typedBytes` that it has answered. */
  served: Set<number>;
}

/** Finds a generation, finished or still running, that already holds the answer to a request. */
export class RecentGenerations {
  readonly #byKind = new LRUCache<string, Entry[]>({
    ...EXPIRING,
    maxSize: MAX_TOKENS,
    sizeCalculation: (entries) => entries.reduce((sum, { generation }) => sum + generation.tokens.length, 1),
  });

  add(generation: Generation): void {
    const earlier = this.#byKind.get(generation.spec.kind) ?? [];
    this.#byKind.set(generation.spec.kind, [{ generation, served: new Set([0]) }, ...earlier].slice(0, MAX_PER_PLACE));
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
      if (temperature > 0 && seed === undefined && served.has(typed.length)) continue;
      if (typed !== "" && !goesOnAfter(generation, typed, maxTokens)) continue;
      served.add(typed.length);
      return { generation, typedBytes: typed.length };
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
