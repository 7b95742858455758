import { randomUUID } from "node:crypto";
import { closeSync, existsSync, openSync, statfsSync, unlinkSync } from "node:fs";
import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import { EXPIRING } from "../retention.ts";
import { type CachedTokens, isAnotherPlace, sharedLength, WORTH_COPYING_TOKENS } from "./cached-tokens.ts";
import type { Slot } from "./slot.ts";

const MEMORY_VOLUME = "/dev/shm";
const MAX_OPEN_FILES = 512;

export interface Parked extends CachedTokens {
  readonly owner: string;
  readonly descriptor: number;
  readonly bytes: number;
  worth: Worth;
  revisited: boolean;
}

/**
 * A cache is `spare` if nobody is known to be waiting for it: it is a place that its editor has left, or a prompt whose
 * owner has gone on to others and never come back.
 */
export type Worth = "needed" | "spare";
const SPARE_SHARE = 1 / 12;

/**
 * KV caches that have left their slot. The engine saves only to a path, so each is a file in memory that is unlinked
 * while still empty: it has no name to be found by, and it goes with the process, however that ends.
 */
export class Parking {
  readonly #parked: LRUCache<number, Parked>;
  readonly #log: Logger;
  #bytesPerToken = 0;

  /** Nothing where the system has no memory volume: users' code does not go to disk. */
  static open(maxBytes: number, log: Logger): Parking | undefined {
    if (maxBytes === 0) return undefined;
    if (process.platform !== "linux" || !existsSync(MEMORY_VOLUME)) {
      log.info(`there is no ${MEMORY_VOLUME}, so only as many editors stay warm as there are --slots`);
      return undefined;
    }
    const { bavail, bsize } = statfsSync(MEMORY_VOLUME);
    const bytes = Math.min(maxBytes, Math.floor((bavail * bsize) / 2));
    if (bytes < maxBytes) log.warn({ bytes }, `${MEMORY_VOLUME} is too small for --cache-mb; using half of its room`);
    return bytes > 0 ? new Parking(bytes, log) : undefined;
  }

  private constructor(maxSize: number, log: Logger) {
    this.#log = log;
    this.#parked = new LRUCache({ ...EXPIRING, max: MAX_OPEN_FILES, maxSize, dispose: (_, file) => closeSync(file) });
  }

  get caches(): Parked[] {
    return [...this.#parked.values()];
  }

  get bytes(): number {
    return this.#parked.calculatedSize;
  }

  /** As far as the last save can tell. */
  fits(slot: Slot): boolean {
    return slot.tokens.length * this.#bytesPerToken <= this.#parked.maxSize;
  }

  /** Makes sure that the slot's cache, or nearly all of it, is parked. It replaces older states of the same place. */
  async park(slot: Slot, worth: Worth): Promise<Parked | undefined> {
    const { owner } = slot;
    if (owner === undefined || slot.tokens.length < WORTH_COPYING_TOKENS || !this.fits(slot)) return undefined;
    const owned = this.caches.filter((parked) => parked.owner === owner);
    const shared = (parked: Parked) => sharedLength(parked.tokens, slot.tokens);
    const copy = owned.find(
      (parked) => slot.tokens.length - parked.keepable(shared(parked)) < WORTH_COPYING_TOKENS / 2,
    );
    if (copy) {
      copy.worth = worth;
      copy.revisited ||= slot.revisited;
      return this.#touch(copy);
    }
    for (const parked of owned) {
      if (!parked.revisited) parked.worth = "spare";
      if (!isAnotherPlace(parked.tokens.length, shared(parked))) this.#parked.delete(parked.descriptor);
    }
    return this.#save(slot, owner, worth).catch((error: unknown) => {
      this.#log.warn({ err: error }, "could not park a cache");
      return undefined;
    });
  }

  /** Parks what `slot` holds, and loads `parked` in its place, for the sake of its first `usedTokens`. */
  async swapIn(parked: Parked, slot: Slot, worth: Worth, usedTokens: number): Promise<void> {
    if (this.#touch(parked) !== parked) return;
    // Making room may evict the very cache that is wanted. A second descriptor keeps it until it is loaded.
    const descriptor = openSync(pathOf(parked.descriptor), "r");
    try {
      // If only its start is used, its editor has left that place, or is another one who still needs the rest.
      if (!isAnotherPlace(parked.tokens.length, usedTokens)) this.#parked.delete(parked.descriptor);
      else if (!parked.revisited) parked.worth = "spare";
      this.#dropSpares();
      await this.park(slot, worth);
      await slot.load(pathOf(descriptor), parked.owner);
      slot.revisited = parked.revisited;
    } finally {
      closeSync(descriptor);
    }
  }

  close(): void {
    this.#parked.clear();
  }

  #touch({ descriptor }: Parked): Parked | undefined {
    return this.#parked.get(descriptor, { updateAgeOnGet: true });
  }

  /** Keeps the latest spare cache, and as many more as their share holds. */
  #dropSpares(): void {
    let room = this.#parked.maxSize * SPARE_SHARE;
    for (const [index, parked] of this.caches.filter(({ worth }) => worth === "spare").entries()) {
      room -= parked.bytes;
      if (room < 0 && index > 0) this.#parked.delete(parked.descriptor);
    }
  }

  async #save(slot: Slot, owner: string, worth: Worth): Promise<Parked | undefined> {
    const name = `${MEMORY_VOLUME}/midfill-${randomUUID()}`;
    const descriptor = openSync(name, "wx", 0o600);
    try {
      unlinkSync(name);
      const bytes = await slot.rewindAndSave(pathOf(descriptor));
      const { tokens, rewinds, usedAtMs, revisited } = slot;
      const keepable = (length: number) => (rewinds || length === tokens.length ? length : 0);
      this.#bytesPerToken = rewinds ? bytes / tokens.length : 0;
      this.#parked.set(
        descriptor,
        { owner, tokens, descriptor, bytes, worth, revisited, keepable },
        { size: bytes, start: usedAtMs },
      );
      this.#dropSpares();
      return this.#parked.peek(descriptor);
    } finally {
      if (!this.#parked.has(descriptor)) closeSync(descriptor);
    }
  }
}

const pathOf = (descriptor: number) => `/proc/self/fd/${descriptor}`;
