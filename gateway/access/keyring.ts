import type { Logger } from "pino";
import { hashOf, type Key, readKeys } from "./keys-file.ts";

const RELOAD_MS = 1_000;

/** The keys of a file, kept up to date. It polls, since Kubernetes swaps a link that no watch on the file would see. */
export class Keyring {
  readonly #timer = setInterval(() => void this.#reload(), RELOAD_MS).unref();
  readonly #path: string;
  readonly #log: Logger;
  #keys: Map<string, Key>;
  #lastProblem: string | undefined;

  static async open(path: string, log: Logger): Promise<Keyring> {
    return new Keyring(path, await readKeys(path), log);
  }

  private constructor(path: string, keys: Key[], log: Logger) {
    this.#path = path;
    this.#keys = byHash(keys);
    this.#log = log;
  }

  /** The look-up is by hash, so its timing tells nothing about a key. */
  find(secret: string): Key | undefined {
    return this.#keys.get(hashOf(secret));
  }

  close(): void {
    clearInterval(this.#timer);
  }

  async #reload(): Promise<void> {
    try {
      const keys = await readKeys(this.#path);
      const changed = JSON.stringify(keys) !== JSON.stringify([...this.#keys.values()]);
      if (changed || this.#lastProblem) this.#log.info({ keys: keys.length }, "keys reloaded");
      this.#keys = byHash(keys);
      this.#lastProblem = undefined;
    } catch (error) {
      const { message } = error as Error;
      if (message !== this.#lastProblem) this.#log.error({ reason: message }, "keeping the keys read before");
      this.#lastProblem = message;
    }
  }
}

const byHash = (keys: Key[]) => new Map(keys.map((key) => [key.sha256, key]));
