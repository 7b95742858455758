import type { ModelCard } from "../model-card.ts";
import type { KnownModel } from "../transport.ts";
import type { Link } from "./link.ts";
import { type Heartbeat, names, SILENCE_MS } from "./protocol.ts";

/** A gateway's view of the fleet: who is alive, and which model each pool last ran. */
export class Roster {
  readonly #alive = new Map<string, Heartbeat & { silence: NodeJS.Timeout }>();
  readonly #lastCardOfPool = new Map<string, ModelCard>();
  readonly #onSilent: (worker: string) => void;

  constructor(onSilent: (worker: string) => void) {
    this.#onSilent = onSilent;
  }

  async join(link: Link): Promise<void> {
    for (const [pool, card] of Object.entries(await link.commands.hgetall(link.key(names.cards)))) {
      this.#lastCardOfPool.set(pool, JSON.parse(card) as ModelCard);
    }
    await link.listen(names.heartbeats, (heartbeat: Heartbeat) => this.#hear(heartbeat));
    await link.send(names.rollCall, null);
  }

  models(): KnownModel[] {
    const models = new Map<string, KnownModel>();
    for (const { card, draining } of this.#alive.values()) {
      if (!draining) models.set(card.fingerprint, { card, workers: (models.get(card.fingerprint)?.workers ?? 0) + 1 });
    }
    const served = [...models.values()];
    const idle = [...this.#lastCardOfPool.values()].filter(
      ({ pool }) => !served.some(({ card }) => card.pool === pool),
    );
    return [...served, ...idle.map((card) => ({ card, workers: 0 }))];
  }

  close(): void {
    for (const { silence } of this.#alive.values()) clearTimeout(silence);
  }

  #hear(heartbeat: Heartbeat): void {
    const { worker, card } = heartbeat;
    clearTimeout(this.#alive.get(worker)?.silence);
    const silence = setTimeout(() => {
      this.#alive.delete(worker);
      this.#onSilent(worker);
    }, SILENCE_MS);
    this.#alive.set(worker, { ...heartbeat, silence });
    this.#lastCardOfPool.set(card.pool, card);
  }
}
