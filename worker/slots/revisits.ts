import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Token } from "node-llama-cpp";
import { EXPIRING } from "../retention.ts";

/** Enough to tell editors apart by their context files, or else by the top of their window. */
const START_TOKENS = 128;
const REMEMBERED = { ...EXPIRING, max: 4_096 };

/**
 * Notices editors that take turns under one key, and places that someone switches between. Their caches are worth memory,
 * where those of prompts that are left for good are not.
 */
export class Revisits {
  readonly #byStart = new LRUCache<string, boolean>(REMEMBERED);
  readonly #lastStartOf = new LRUCache<string, string>(REMEMBERED);

  /** Returns whether `owner` has ever come back to a prompt that starts like this one, from another. */
  note(owner: string, tokens: readonly Token[]): boolean {
    const start = hash("sha1", `${owner} ${tokens.slice(0, START_TOKENS).join()}`);
    const earlier = this.#byStart.get(start);
    const revisited = earlier !== undefined && (earlier || this.#lastStartOf.get(owner) !== start);
    this.#byStart.set(start, revisited);
    this.#lastStartOf.set(owner, start);
    return revisited;
  }
}
