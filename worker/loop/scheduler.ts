import { reusableLength, sharedLength, WORTH_COPYING_TOKENS } from "../slots/cached-tokens.ts";
import type { Slot } from "../slots/slot.ts";
import type { SlotPool } from "../slots/slot-pool.ts";
import type { Generation } from "./generation.ts";
import { areTwins, supersedes } from "./kinship.ts";
import { handicapMs, type Turns } from "./turns.ts";

export interface Running {
  generation: Generation;
  slot: Slot;
}

/** Decides which generations hold a slot. */
export class Scheduler {
  readonly #pool: SlotPool;
  readonly #turns: Turns;
  /** In order of arrival. */
  readonly #wanted = new Set<Generation>();
  readonly #slotOf = new Map<Generation, Slot>();

  constructor(pool: SlotPool, turns: Turns) {
    this.#pool = pool;
    this.#turns = turns;
  }

  want(generation: Generation): void {
    this.#wanted.add(generation);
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
    for (const generation of this.#wanted) {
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
    for (const generation of this.#waiting().sort((a, b) => this.#turns.rank(a) - this.#turns.rank(b))) {
      const { owner } = generation.spec;
      if (generation.readers.size === 0 || this.#isSuperseded(generation) || this.#gainsByWaiting(generation)) continue;
      if (this.idleSlots.length === 0) this.#makeRoomFor(generation);
      const idle = this.idleSlots;
      if (idle.length > 0) this.#slotOf.set(generation, await this.#pool.prepare(idle, owner, generation.tokens));
    }
  }

  /** Only neighbouring slots share a pass. Moves the last of `batch` into the idle gaps between them. */
  async closeGaps(batch: Running[]): Promise<void> {
    const ids = new Set(batch.map(({ slot }) => slot.id));
    for (const { generation, slot } of batch.toReversed()) {
      const gap = this.idleSlots.find(({ id }) => ids.has(id - 1) && id < slot.id);
      if (!gap || !slot.rewinds || !this.#pool.canCopy) return;
      await this.#pool.copy(slot, gap);
      if (
        generation.tokens.length - reusableLength(gap, generation.spec.owner, generation.tokens) >
        WORTH_COPYING_TOKENS
      )
        return;
      this.#slotOf.set(generation, gap);
      ids.add(gap.id).delete(slot.id);
    }
  }

  /** Whether `owner` alone wants more than there are slots. */
  floods(owner: string): boolean {
    const jobs = new Set([...this.#wanted].filter(({ spec }) => spec.owner === owner).map(({ arrival }) => arrival));
    return jobs.size > this.#pool.slots.length;
  }

  failAll(error: unknown): void {
    for (const generation of this.#wanted) {
      for (const reader of generation.readers) reader.fail(error);
    }
  }

  #waiting(): Generation[] {
    return [...this.#wanted].filter((generation) => !this.#slotOf.has(generation));
  }

  #isSuperseded(generation: Generation): boolean {
    return [...this.#wanted].some((other) => supersedes(other, generation));
  }

  /** Pauses a lesser kind of work, or an owner who holds more than a share. Parking keeps what it has computed. */
  #makeRoomFor(generation: Generation): void {
    if (!this.#pool.canCopy) return;
    const running = [...this.#slotOf.keys()];
    const heldBy = ({ spec }: Generation) => running.filter((other) => other.spec.owner === spec.owner).length;
    const paused = running
      .filter((other) => this.#turns.rank(other) > this.#turns.rank(generation))
      .filter((other) => handicapMs(other) > handicapMs(generation) || heldBy(other) > heldBy(generation) + 1)
      .sort((a, b) => this.#turns.rank(a) - this.#turns.rank(b))
      .at(-1);
    if (paused) this.#slotOf.delete(paused);
  }

  /** A running generation is about to compute what this one needs. */
  #gainsByWaiting(generation: Generation): boolean {
    return this.running.some(({ generation: other, slot }) => {
      if (areTwins(other, generation)) return true;
      if (!this.#pool.canCopy || other.spec.owner !== generation.spec.owner) return false;
      return sharedLength(other.tokens, generation.tokens) - slot.tokens.length >= WORTH_COPYING_TOKENS;
    });
  }
}
