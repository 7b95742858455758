import type { Token } from "node-llama-cpp";
import { RETENTION_MS } from "../retention.ts";
import {
  type CachedTokens,
  isAnotherPlace,
  reusableLength,
  sharedLength,
  WORTH_COPYING_TOKENS,
} from "./cached-tokens.ts";
import type { Parked, Parking, Worth } from "./parking.ts";
import { Revisits } from "./revisits.ts";
import { Slot } from "./slot.ts";

/** Decides which slot a prompt runs in, and brings the best cache for it there. */
export class SlotPool {
  readonly slots: readonly Slot[];
  readonly #parking: Parking | undefined;
  readonly #revisits = new Revisits();

  constructor(slots: Slot[], parking: Parking | undefined) {
    this.slots = slots;
    this.#parking = parking;
  }

  canPark(slot: Slot): boolean {
    return this.#parking?.fits(slot) ?? false;
  }

  /** A slot that cannot rewind is set back by being saved, so it is never copied while in use. */
  canCopy(slot: Slot): boolean {
    return slot.rewinds && this.canPark(slot);
  }

  /** Whether some slot already holds all of `tokens`. */
  holds(owner: string, tokens: readonly Token[]): boolean {
    return this.slots.some((slot) => slot.owner === owner && sharedLength(slot.tokens, tokens) === tokens.length);
  }

  /** One of `idle`, which is not empty, holding as much of `tokens` as is worth fetching. */
  async prepare(idle: Slot[], owner: string, tokens: readonly Token[]): Promise<Slot> {
    const reuse = (cache: CachedTokens) => reusableLength(cache, owner, tokens);
    const coldest = best(idle, (slot) => (slot.tokens.length === 0 ? 0 : -slot.usedAtMs));
    const warmest = best(idle, reuse);
    const elsewhere = [...(this.#parking?.caches ?? []), ...this.slots.filter((slot) => this.canCopy(slot))];
    const source = best<Slot | Parked>([warmest, ...elsewhere], reuse);

    // An editor that changes places gives up its own slot, rather than another's.
    const sameEditor = reuse(warmest) >= WORTH_COPYING_TOKENS;
    const worthOf = (left: Slot): Worth =>
      sameEditor || (left.owner === owner && !left.revisited) ? "spare" : "needed";
    let slot = warmest;
    if (reuse(source) - reuse(warmest) >= WORTH_COPYING_TOKENS) {
      if (!sameEditor || coldest.tokens.length === 0) slot = coldest;
      if (source instanceof Slot) await this.copy(source, slot, worthOf(slot));
      else await this.#parking?.swapIn(source, slot, worthOf(slot), reuse(source));
    } else if (reuse(warmest) === 0 || isAnotherPlace(warmest.tokens.length, reuse(warmest))) {
      if (!sameEditor) slot = coldest;
      await this.#parking?.park(slot, worthOf(slot));
    }
    await slot.rewindFor(owner, tokens);
    slot.revisited = this.#revisits.note(owner, tokens);
    return slot;
  }

  /** Parks what `target` holds, and puts `source`'s cache there if that is worth copying. */
  async copy(source: Slot, target: Slot, worth: Worth = "needed"): Promise<void> {
    const parked = await this.#parking?.park(source, "needed");
    if (parked) await this.#parking?.swapIn(parked, target, worth, source.tokens.length);
    else await this.#parking?.park(target, worth);
  }

  async forgetExpired(idle: Slot[]): Promise<void> {
    for (const slot of idle) {
      if (slot.tokens.length > 0 && performance.now() - slot.usedAtMs > RETENTION_MS) await slot.clear();
    }
  }

  close(): void {
    this.#parking?.close();
  }
}

/** The first item with the highest score. */
function best<Item>(items: Item[], score: (item: Item) => number): Item {
  return items
    .map((item) => ({ item, score: score(item) }))
    .reduce((leader, entry) => (entry.score > leader.score ? entry : leader)).item;
}
