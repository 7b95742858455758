import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "bullmq";
import type { Logger } from "pino";
import { hasRoomFor } from "../fairness.ts";
import { Tally } from "../tally.ts";
import type { Consumer } from "../transport.ts";
import type { Link } from "./link.ts";
import { queues, type Ticket } from "./protocol.ts";

/** BullMQ's token for taking a job without a lock. The gateway watches over a job, and far sooner than a lock expires. */
const NO_LOCK = "0";
/**
 * A used ticket is cleared away once its job's first step is under way. The engine starts its threads anew for each step,
 * and if a core is busy just then, two of them can share another for many milliseconds.
 */
const CLEAR_AFTER_MS = 5;

export type OnTicket = (id: string, ticket: Ticket, queue: string) => void;

/** Takes tickets from a worker's own queue and from the shared one. It fetches by hand, so only when there is room. */
export class Intake {
  readonly #consumer: Consumer;
  readonly #held: Tally;
  readonly #onTicket: OnTicket;
  readonly #log: Logger;
  readonly #own: Worker<Ticket>;
  readonly #shared: Worker<Ticket>;
  /** The lanes of the tickets in the worker's own queue, as far as it knows. */
  #knocks = new Tally();
  #knocksHeard = 0;
  #sharedMayHoldTickets = true;
  #fetching: Promise<void> | undefined;
  #clearing: Promise<unknown> | undefined;
  #open = true;

  /** `held` counts the worker's jobs by lane, and `onTicket` adds to it. */
  constructor(link: Link, consumer: Consumer, held: Tally, onTicket: OnTicket, log: Logger) {
    this.#consumer = consumer;
    this.#held = held;
    this.#onTicket = onTicket;
    this.#log = log;
    const reader = (queue: string) =>
      new Worker<Ticket>(queue, null, { connection: link.commands, prefix: link.prefix }).on("error", this.#report);
    this.#own = reader(queues.own(link.id));
    this.#shared = reader(queues.shared(consumer.card.fingerprint));
  }

  knock(lane: string): void {
    this.#knocks.add(lane, 1);
    this.#knocksHeard++;
    this.fetch();
  }

  wake(): void {
    this.#sharedMayHoldTickets = true;
    this.fetch();
  }

  /** Fetches for as long as there are tickets and room for them. */
  fetch(): void {
    if (this.#fetching || !this.#open) return;
    this.#fetching = (this.#fetchOwn() ?? this.#fetchShared())?.catch(this.#report).finally(() => {
      this.#fetching = undefined;
      this.fetch();
    });
  }

  async close(): Promise<void> {
    this.#open = false;
    await this.#fetching;
    await this.#clearing;
    await Promise.allSettled([this.#own.close(true), this.#shared.close(true)]);
  }

  /** BullMQ hands out only a queue's first ticket, but that ranks first for the reason that its lane has room. */
  #fetchOwn(): Promise<void> | undefined {
    const [lane] = this.#knocks.names.sort((a, b) => this.#held.of(a) - this.#held.of(b));
    if (lane === undefined || !hasRoomFor(lane, this.#held, this.#consumer.capacity)) return undefined;
    this.#knocks.add(lane, -1);
    const heard = this.#knocksHeard;
    return this.#take(this.#own).then((found) => {
      // The other knocks were for tickets since withdrawn.
      if (!found && heard === this.#knocksHeard) this.#knocks = new Tally();
    });
  }

  /** Another worker's editor starts cold here. Only idle slots go to that, or an overload would feed on itself. */
  #fetchShared(): Promise<void> | undefined {
    if (!this.#sharedMayHoldTickets || this.#held.total >= this.#consumer.card.slots) return undefined;
    this.#sharedMayHoldTickets = false;
    return this.#take(this.#shared).then((found) => void (this.#sharedMayHoldTickets ||= found));
  }

  async #take(queue: Worker<Ticket>): Promise<boolean> {
    const ticket = await queue.getNextJob(NO_LOCK, { block: false });
    if (ticket?.id === undefined) return false;
    this.#onTicket(ticket.id, ticket.data, queue.name);
    this.#clearing = sleep(CLEAR_AFTER_MS)
      .then(() => ticket.moveToCompleted(null, NO_LOCK, false))
      .catch(this.#report);
    return true;
  }

  readonly #report = (error: Error) => this.#log.debug({ reason: error.message }, "queue error");
}
