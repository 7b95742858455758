import type { Generation } from "./generation.ts";

const HALF_LIFE_MS = 2_000;
const TYPING_PAUSE_MS = 10_000;
const SHARED_FOR_MS = 60_000;
/** A fill-in that has written this much is no longer what someone's next keystroke waits for. */
const LONG_OUTPUT_TOKENS = 128;
/** Counted as time already had. */
const HANDICAP_MS = { long: 1_000, warmUp: 4_000 };

export function handicapMs({ spec, outputs }: Generation): number {
  if (spec.warmUp) return HANDICAP_MS.warmUp;
  return spec.prompt.lead === undefined || outputs.length > LONG_OUTPUT_TOKENS ? HANDICAP_MS.long : 0;
}

/** Fair turns on the device: the owner who has had the least of it lately goes first, and a keystroke before the rest. */
export class Turns {
  readonly #usedMs = new Map<string, number>();
  readonly #waitingSinceMs = new WeakMap<Generation, number>();
  #decayedAtMs = performance.now();
  #keystrokeAtMs = -Infinity;
  #sharedAtMs = -Infinity;

  startWaiting(generation: Generation, others: Generation[]): void {
    const isRival = ({ readers, arrival }: Generation) => readers.size > 0 && arrival !== generation.arrival;
    if (others.some(isRival)) this.#sharedAtMs = performance.now();
    this.#waitingSinceMs.set(generation, performance.now());
    if (handicapMs(generation) === 0) this.#keystrokeAtMs = performance.now();
  }

  /**
   * Lower goes first. Waiting lowers it, so nothing starves. But the jobs of a `flood` wait mostly for each other, and
   * that earns them no place ahead of anyone else's.
   */
  ranking(flood: Generation[]): (generation: Generation) => number {
    const sinceMs = (generation: Generation) => this.#waitingSinceMs.get(generation) ?? 0;
    const nowMs = performance.now();
    const longestWaitMs = new Map<string, number>();
    for (const generation of flood) {
      const { owner } = generation.spec;
      longestWaitMs.set(owner, Math.max(longestWaitMs.get(owner) ?? 0, nowMs - sinceMs(generation)));
    }
    return (generation) => {
      const { owner } = generation.spec;
      const owedMs = (this.#usedMs.get(owner) ?? 0) + (longestWaitMs.get(owner) ?? 0);
      return owedMs + handicapMs(generation) + sinceMs(generation);
    };
  }

  hasServedOthersThan(owner: string): boolean {
    return this.#usedMs.size > (this.#usedMs.has(owner) ? 1 : 0);
  }

  /** Two jobs have lately wanted the device at once. Owners cannot tell that, since a team may have one key. */
  get isShared(): boolean {
    return performance.now() - this.#sharedAtMs < SHARED_FOR_MS;
  }

  /** Another keystroke is likely to come at any moment. */
  get someoneIsTyping(): boolean {
    return performance.now() - this.#keystrokeAtMs < TYPING_PAUSE_MS;
  }

  /** Shares the time of one step among those who were in it. */
  charge(generations: Generation[], stepMs: number): void {
    const nowMs = performance.now();
    const decay = 0.5 ** ((nowMs - this.#decayedAtMs) / HALF_LIFE_MS);
    this.#decayedAtMs = nowMs;
    for (const [owner, ms] of this.#usedMs) {
      if (ms * decay < 1) this.#usedMs.delete(owner);
      else this.#usedMs.set(owner, ms * decay);
    }
    for (const generation of generations) {
      const { owner } = generation.spec;
      this.#usedMs.set(owner, (this.#usedMs.get(owner) ?? 0) + stepMs / generations.length);
      this.#waitingSinceMs.set(generation, nowMs);
    }
  }
}
