import { randomUUID } from "node:crypto";
import { Worker } from "bullmq";
import type { Logger } from "pino";
import { type Job, JobError } from "../job.ts";
import type { Consumer } from "../transport.ts";
import { Link } from "./link.ts";
import {
  HEARTBEAT_MS,
  type Heartbeat,
  names,
  SILENCE_MS,
  type Ticket,
  type ToGateway,
  type ToWorker,
} from "./protocol.ts";

/** A claimed ticket, from the claim until its job ends. */
interface Claim {
  gateway: string;
  cancel: AbortController;
  /** Gives the place up should the gateway never send the job. */
  handOverTimer: NodeJS.Timeout;
}

/** The worker's end of the Redis queue. It fetches by hand, and so takes a ticket only when it has room for the job. */
export class RedisConsumer {
  readonly #id = randomUUID();
  readonly #link: Link;
  readonly #consumer: Consumer;
  readonly #log: Logger;
  readonly #tickets: Worker<Ticket>;
  readonly #claims = new Map<string, Claim>();
  #heartbeat: NodeJS.Timeout | undefined;
  #fetching: Promise<void> | undefined;
  #ticketsMayWait = true;
  #onDrained: (() => void) | undefined;

  static async connect(url: string, consumer: Consumer, log: Logger): Promise<RedisConsumer> {
    const link = await Link.open(url, log);
    const self = new RedisConsumer(link, consumer, log);
    await link.listen(names.inbox(self.#id), (message: ToWorker) => self.#hear(message));
    await link.listen(names.wake(consumer.card.fingerprint), () => self.#wake());
    await link.listen(names.rollCall, () => void self.#announce());
    await self.#tickets.startStalledCheckTimer();
    await self.#storeCard();
    await self.#announce();
    link.commands.on("ready", () => void self.#storeCard().catch(() => {}));
    self.#heartbeat = setInterval(() => {
      void self.#announce();
      // In case a wake-up was lost.
      self.#wake();
    }, HEARTBEAT_MS);
    return self;
  }

  private constructor(link: Link, consumer: Consumer, log: Logger) {
    this.#link = link;
    this.#consumer = consumer;
    this.#log = log;
    this.#tickets = new Worker<Ticket>(consumer.card.fingerprint, null, {
      connection: link.commands,
      prefix: link.prefix,
    });
    this.#tickets.on("error", (error) => log.debug({ reason: error.message }, "queue error"));
    link.onLost(() => {
      for (const id of this.#claims.keys()) this.#release(id);
    });
  }

  /** Takes no more jobs, finishes those that it holds, and disconnects. */
  async close(): Promise<void> {
    const drained = new Promise<void>((resolve) => (this.#onDrained = resolve));
    await this.#announce();
    await this.#fetching;
    if (this.#claims.size > 0) await drained;
    clearInterval(this.#heartbeat);
    await this.#tickets.close(true);
    this.#link.close();
  }

  #announce(): Promise<boolean> {
    const heartbeat: Heartbeat = {
      worker: this.#id,
      card: this.#consumer.card,
      draining: this.#onDrained !== undefined,
    };
    return this.#link.send(names.heartbeats, heartbeat);
  }

  async #storeCard(): Promise<void> {
    const { card } = this.#consumer;
    await this.#link.commands.hset(this.#link.key(names.cards), card.pool, JSON.stringify(card));
  }

  #wake(): void {
    this.#ticketsMayWait = true;
    this.#fetch();
  }

  #fetch(): void {
    if (this.#fetching || this.#onDrained || !this.#ticketsMayWait) return;
    if (this.#claims.size >= this.#consumer.capacity) return;
    this.#ticketsMayWait = false;
    this.#fetching = this.#claimNext()
      .catch((error: Error) => this.#log.debug({ reason: error.message }, "could not fetch a ticket"))
      .finally(() => {
        this.#fetching = undefined;
        this.#fetch();
      });
  }

  async #claimNext(): Promise<void> {
    const ticket = await this.#tickets.getNextJob(this.#id, { block: false });
    const id = ticket?.id;
    if (id === undefined) return;
    this.#ticketsMayWait = true;
    const handOverTimer = setTimeout(() => this.#release(id), SILENCE_MS);
    this.#claims.set(id, { gateway: ticket.data.gateway, cancel: new AbortController(), handOverTimer });
    await this.#send({ type: "claim", id, worker: this.#id });
    // The ticket has done its work. From here on, the gateway watches over the job.
    await ticket.moveToCompleted(null, this.#id, false);
  }

  #hear(message: ToWorker): void {
    if (message.type === "cancel") this.#release(message.id);
    else void this.#run(message.id, message.job);
  }

  async #run(id: string, job: Job): Promise<void> {
    const claim = this.#claims.get(id);
    if (!claim) return;
    clearTimeout(claim.handOverTimer);
    const { signal } = claim.cancel;
    try {
      await this.#consumer.run(job, (event) => void this.#send({ type: "event", id, event }), signal);
      await this.#send({ type: "done", id });
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof JobError)) this.#log.error({ err: error }, "a job failed");
      const { code, message } = error instanceof JobError ? error : new JobError("failed", "The worker failed");
      await this.#send({ type: "error", id, code, message });
    } finally {
      this.#release(id);
    }
  }

  /** A gateway that does not hear has gone, and nobody is left to read the answer. */
  async #send(message: ToGateway): Promise<void> {
    const claim = this.#claims.get(message.id);
    if (claim && !(await this.#link.send(names.inbox(claim.gateway), message))) this.#release(message.id);
  }

  #release(id: string): void {
    const claim = this.#claims.get(id);
    if (!claim) return;
    this.#claims.delete(id);
    clearTimeout(claim.handOverTimer);
    claim.cancel.abort();
    if (this.#claims.size === 0) this.#onDrained?.();
    this.#fetch();
  }
}
