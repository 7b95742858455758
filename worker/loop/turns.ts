import type { Generation } from "./generation.ts";

const HALF_LIFE_MS = 2_000;
/** A fill-in that has written this much is no longer what someone's next keystroke waits for. */
const LONG_OUTPUT_TOKENS = 128;
/** Counted as time already had, so that a lesser kind of work gives way but never starves. */
const HANDICAP_MS = { long: 1_000, warmUp: 4_000 };

export function isKeystroke({ spec, outputs }: Generation): boolean {
  return !spec.warmUp && spec.prompt.lead !== undefined && outputs.length <= LONG_OUTPUT_TOKENS;
}

export function handicapMs(generation: Generation): number {
  if (isKeystroke(generation)) return 0;
  return HANDICAP_MS[generation.spec.warmUp ? "warmUp" : "long"];
}

/** Fair turns on the device: the owner who has had the least of it lately goes first. */
export class Turns {
  readonly #usedMs = new Map<string, number>();
  #decayedAtMs = performance.now();

  /** Lower goes first. */
  rank(generation: Generation): number {
    return (this.#usedMs.get(generation.spec.owner) ?? 0) + handicapMs(generation);
  }

  /** Whether others have used the device lately, and `owner` more than all of them together. */
  crowdsOthers(owner: string): boolean {
    const othersMs = [...this.#usedMs].reduce((sum, [other, ms]) => sum + (other === owner ? 0 : ms), 0);
    return othersMs > 0 && (this.#usedMs.get(owner) ?? 0) > othersMs;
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
    for (const { spec } of generations) {
      this.#usedMs.set(spec.owner, (this.#usedMs.get(spec.owner) ?? 0) + stepMs / generations.length);
    }
  }
}
