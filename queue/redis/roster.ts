import type { Logger } from "pino";
import type { ChatCard } from "../../chat/template.ts";
import { JOB_FORMAT } from "../job.ts";
import type { ModelCard } from "../model-card.ts";
import type { KnownModel } from "../transport.ts";
import { everyHour, sweepCards } from "./cards.ts";
import type { Link } from "./link.ts";
import { Presence } from "./presence.ts";
import { channels, type WorkerHeartbeat } from "./protocol.ts";

export interface Member extends WorkerHeartbeat {
  id: string;
}

/** One pulse comes with the restored link. Two more leave time for a heartbeat from every worker that has Redis. */
const PULSES_TO_HEAR_ALL = 3;

interface Departures {
  draining(worker: string): void;
  gone(worker: string): void;
  /** No worker has run this model for as long as a card lasts. */
  retired(fingerprint: string): void;
}

/** A gateway's view of the fleet: who is alive, and which model each pool last ran. */
export class Roster {
  readonly #link: Link;
  readonly #log: Logger;
  readonly #departures: Departures;
  readonly #presence: Presence;
  readonly #serving = new Map<string, Member>();
  readonly #lastCardOfPool = new Map<string, ModelCard>();
  /** By fingerprint. Most heartbeats leave it out. */
  readonly #chats = new Map<string, ChatCard>();
  readonly #foreignFormats = new Set<number>();
  /** Those that served before an outage. Serving without them would move their editors to whoever is heard first. */
  readonly #awaited = new Set<string>();
  #pulsesSinceOutage = 0;

  constructor(link: Link, log: Logger, departures: Departures) {
    this.#link = link;
    this.#log = log;
    this.#departures = departures;
    this.#presence = new Presence(link, (worker) => {
      if (this.#serving.delete(worker)) log.warn({ worker }, "lost a worker");
      departures.gone(worker);
    });
    // A worker that shared this outage has yet to tell of it, and that would interrupt the jobs sent to it meanwhile.
    link.on("lost", () => {
      for (const worker of this.#serving.keys()) this.#awaited.add(worker);
      this.#serving.clear();
      this.#pulsesSinceOutage = 0;
    });
    link.on("pulse", () => {
      if (link.connected && ++this.#pulsesSinceOutage >= PULSES_TO_HEAR_ALL) this.#awaited.clear();
    });
  }

  async join(): Promise<void> {
    await this.#readCards();
    everyHour(this.#link, () => void this.#readCards().catch(() => {}));
    await this.#link.listen(channels.workers, (heartbeat: WorkerHeartbeat, worker) => this.#hear(worker, heartbeat));
  }

  /** The workers that take jobs. */
  get serving(): Member[] {
    return this.#link.connected && this.#awaited.size === 0 ? [...this.#serving.values()] : [];
  }

  /** It holds as soon as the worker is heard, which may be before this link is restored. */
  has(worker: string): boolean {
    return this.#serving.has(worker);
  }

  models(): KnownModel[] {
    const models = new Map<string, KnownModel>();
    for (const { card } of this.serving) {
      models.set(card.fingerprint, { card, workers: (models.get(card.fingerprint)?.workers ?? 0) + 1 });
    }
    const served = [...models.values()];
    const idle = [...this.#lastCardOfPool.values()].filter(
      ({ pool }) => !served.some(({ card }) => card.pool === pool),
    );
    return [...served, ...idle.map((card) => ({ card, workers: 0 }))];
  }

  /** For a worker that is known to be gone before its silence would tell. */
  drop(worker: string): void {
    this.#presence.drop(worker);
  }

  async #readCards(): Promise<void> {
    const { kept, expired } = await sweepCards(this.#link);
    for (const { pool, fingerprint } of expired) {
      if (this.#lastCardOfPool.get(pool)?.fingerprint === fingerprint) this.#lastCardOfPool.delete(pool);
      this.#chats.delete(fingerprint);
      this.#departures.retired(fingerprint);
    }
    for (const card of kept) if (!this.#lastCardOfPool.has(card.pool)) this.#lastCardOfPool.set(card.pool, card);
  }

  #hear(id: string, heartbeat: WorkerHeartbeat): void {
    const { format, draining } = heartbeat;
    if (format !== JOB_FORMAT) return this.#passOver(format);
    const { fingerprint, chat = this.#chats.get(fingerprint) } = heartbeat.card;
    if (chat) this.#chats.set(fingerprint, chat);
    const card = { ...heartbeat.card, chat };
    this.#presence.hear(id, heartbeat);
    this.#awaited.delete(id);
    if (!draining) {
      this.#serving.set(id, { ...heartbeat, card, id });
      this.#lastCardOfPool.set(card.pool, card);
    } else if (this.#serving.delete(id)) this.#departures.draining(id);
  }

  #passOver(format: number): void {
    if (this.#foreignFormats.has(format)) return;
    this.#foreignFormats.add(format);
    this.#log.warn({ theirs: format, ours: JOB_FORMAT }, "workers of another job format get no jobs from this gateway");
  }
}
