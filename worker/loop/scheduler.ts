import { reusableLength, sharedLength, WORTH_COPYING_TOKENS } from "../slots/cached-tokens.ts";
import type { Slot } from "../slots/slot.ts";
import type { SlotPool } from "../slots/slot-pool.ts";
import type { Generation } from "./generation.ts";
import { areTwins, supersedes } from "./kinship.ts";
import { isDecoding } from "./pick-batch.ts";
import { handicapMs, type Turns } from "./turns.ts";

export interface Running {
  generation: Generation;
  slot: Slot;
}

/** An overtaken request still holds a place in the queue, so it cannot wait for a typist who never pauses. */
const MAX_OVERTAKEN_MS = 1_000;
/** Moving a cache costs about as many passes as this, and most suggestions are over sooner. */
const TOKENS_BEFORE_MOVING = 16;

/** Decides which generations hold a slot. */
export class Scheduler {
  readonly #pool: SlotPool;
  readonly #turns: Turns;
  /** Each with the time since when. */
  readonly #wanted = new Map<Generation, number>();
  readonly #slotOf = new Map<Generation, Slot>();

  constructor(pool: SlotPool, turns: Turns) {
    this.#pool = pool;
    this.#turns = turns;
  }

  want(generation: Generation): void {
    if (!this.#wanted.has(generation)) this.#turns.startWaiting(generation, [...this.#wanted.keys()]);
    this.#wanted.set(generation, performance.now());
  }

  /** By ascending slot. */
  get running(): Running[] {
    return Array.from(this.#slotOf, ([generation, slot]) => ({ generation, slot })).sort(
      (a, b) => a.slot.id - b.slot.id,
    );
  }

  get idleSlots(): Slot[] {
    const busy = new Set(this.#slotOf.values());
    return this.#pool.slots.filter((slot) => !busy.has(slot));
  }

  /** The generations without a slot that can use `generation`'s next prediction too. */
  twinsOf(generation: Generation): Generation[] {
    return this.#waiting().filter((other) => other.readers.size > 0 && areTwins(other, generation));
  }

  /** Finishing, hanging up, failing and being overtaken all free a slot here. Its cache stays for the next keystroke. */
  release(): void {
    for (const generation of this.#wanted.keys()) {
      const { warmUp, owner } = generation.spec;
      if (warmUp && this.#pool.holds(owner, generation.tokens)) generation.end("by model");
      if (generation.readers.size === 0) this.#wanted.delete(generation);
    }
    const keystrokeWaits = this.#waiting().some(({ spec }) => !spec.warmUp);
    for (const generation of this.#slotOf.keys()) {
      const yields = this.#isSuperseded(generation) || (generation.spec.warmUp && keystrokeWaits);
      if (yields || !this.#wanted.has(generation)) this.#slotOf.delete(generation);
    }
  }

  /** Gives slots to those who wait, in their turn. */
  async admit(): Promise<void> {
    const waiting = this.#waiting();
    if (waiting.length === 0) return;
    const rank = this.ranking(this.flooders);
    for (const generation of waiting.sort((a, b) => rank(a) - rank(b))) {
      const { owner } = generation.spec;
      if (generation.readers.size === 0 || this.#isSuperseded(generation) || this.#gainsByWaiting(generation)) continue;
      if (this.idleSlots.length === 0) this.#makeRoomFor(generation, rank);
      const idle = this.idleSlots;
      if (idle.length > 0) this.#slotOf.set(generation, await this.#pool.prepare(idle, owner, generation.tokens));
    }
  }

  /** Only neighbouring slots share a pass. Moves the last decodes into the idle gaps between them. */
  async closeGaps(): Promise<void> {
    const batch = this.running.filter(isDecoding);
    const ids = new Set(batch.map(({ slot }) => slot.id));
    for (const { generation, slot } of batch.toReversed()) {
      const { tokens, spec, outputs } = generation;
      if (spec.warmUp || (handicapMs(generation) === 0 && outputs.length < TOKENS_BEFORE_MOVING)) continue;
      const gap = this.idleSlots.find(({ id }) => ids.has(id - 1) && id < slot.id);
      if (!gap || !this.#pool.canCopy(slot)) return;
      await this.#pool.copy(slot, gap);
      if (tokens.length - reusableLength(gap, spec.owner, tokens) > WORTH_COPYING_TOKENS) return;
      this.#slotOf.set(generation, gap);
      // As an empty slot it is the next to be filled. As a copy it would stay, and push another editor into parking.
      await slot.clear();
      ids.add(gap.id).delete(slot.id);
    }
  }

  /** The owners who each want more than there are slots. */
  get flooders(): Set<string> {
    const jobsOf = new Map<string, Set<number>>();
    for (const { spec, arrival } of this.#wanted.keys()) {
      jobsOf.set(spec.owner, (jobsOf.get(spec.owner) ?? new Set<number>()).add(arrival));
    }
    return new Set([...jobsOf].filter(([, jobs]) => jobs.size > this.#pool.slots.length).map(([owner]) => owner));
  }

  ranking(flooders: Set<string>): (generation: Generation) => number {
    return this.#turns.ranking([...this.#wanted.keys()].filter(({ spec }) => flooders.has(spec.owner)));
  }

  failAll(error: unknown): void {
    for (const generation of this.#wanted.keys()) {
      for (const reader of generation.readers) reader.fail(error);
    }
  }

  #waiting(): Generation[] {
    return [...this.#wanted.keys()].filter((generation) => !this.#slotOf.has(generation));
  }

  #isSuperseded(generation: Generation): boolean {
    if (performance.now() - (this.#wanted.get(generation) ?? 0) > MAX_OVERTAKEN_MS) return false;
    return [...this.#wanted.keys()].some((other) => supersedes(other, generation));
  }

  /** Pauses a lesser kind of work, or else an owner who holds more than a share, if that loses it nothing. */
  #makeRoomFor(generation: Generation, rank: (generation: Generation) => number): void {
    const { running } = this;
    const heldBy = ({ spec }: Generation) => running.filter((run) => run.generation.spec.owner === spec.owner).length;
    const givesWay = ({ generation: other, slot }: Running) =>
      handicapMs(other) > handicapMs(generation) ||
      (heldBy(other) > heldBy(generation) + 1 && this.#pool.canPark(slot));
    const paused = running
      .filter(givesWay)
      .filter((run) => rank(run.generation) > rank(generation))
      .sort((a, b) => rank(a.generation) - rank(b.generation))
      .at(-1);
    if (!paused) return;
    paused.slot.revisited = true;
    this.#slotOf.delete(paused.generation);
  }

  /** A running generation is about to compute what this one needs, or holds it in a slot that cannot be copied. */
  #gainsByWaiting(generation: Generation): boolean {
    return this.running.some(({ generation: other, slot }) => {
      if (areTwins(other, generation)) return true;
      if (other.spec.owner !== generation.spec.owner) return false;
      if (!this.#pool.canCopy(slot)) return other.spec.prompt === generation.spec.prompt;
      return sharedLength(other.tokens, generation.tokens) - slot.tokens.length >= WORTH_COPYING_TOKENS;
    });
  }
}
