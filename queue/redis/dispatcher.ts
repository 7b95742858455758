import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Logger } from "pino";
import { Admission, type Admitted, DEFAULT_DEADLINES, type Deadlines } from "../admission.ts";
import { JOB_FORMAT, JobError } from "../job.ts";
import { type Dispatcher, Interrupted, type KnownModel, type RunJob, type WindowCount } from "../transport.ts";
import { Affinity, type Placement } from "./affinity.ts";
import { Link } from "./link.ts";
import { MAX_SILENT_PULSES, Presence } from "./presence.ts";
import { channels, type GatewayHeartbeat, queues, type ToGateway, type ToWorker } from "./protocol.ts";
import { type Member, Roster } from "./roster.ts";
import { Tickets } from "./tickets.ts";

/** A cold start costs more than this, so a job waits as long for its warm worker before any other may take it. */
const WARM_WAIT_MS = 100;

export interface Waits extends Deadlines {
  warmWaitMs?: number;
}

interface Pending extends Admitted {
  /** The warm worker, until one has claimed the job. */
  worker: string;
  claimed: boolean;
  /** The queues that hold a ticket for it. */
  queues: Set<string>;
  resolve(): void;
  reject(error: unknown): void;
}

const redisDown = () => new JobError("unavailable", "The gateway cannot reach Redis");

/** The gateway's end of the Redis queue. */
export class RedisDispatcher implements Dispatcher {
  readonly #link: Link;
  readonly #tickets: Tickets;
  readonly #roster: Roster;
  readonly #admission: Admission;
  readonly #affinity = new Affinity((placement) => void this.#link.broadcast(channels.placements, placement));
  readonly #pending = new Map<string, Pending>();
  readonly #listeners: ((news: unknown) => void)[] = [];
  readonly #warmWaitMs: number;
  #rollCallAnswers = 0;

  static async connect(url: string, log: Logger, waits: Waits = DEFAULT_DEADLINES): Promise<RedisDispatcher> {
    const link = await Link.open(url, log);
    const self = new RedisDispatcher(link, log, waits);
    await link.receive((message: ToGateway, worker) => self.#hear(worker, message));
    await link.listen(channels.placements, (placement: Placement) => self.#affinity.learn(placement));
    await link.listen(channels.news, (news) => self.#listeners.forEach((listener) => listener(news)));
    await self.#exchangeHeartbeats();
    await self.#roster.join();
    await self.#callRoll();
    return self;
  }

  private constructor(link: Link, log: Logger, { warmWaitMs = WARM_WAIT_MS, ...deadlines }: Waits) {
    this.#link = link;
    this.#warmWaitMs = warmWaitMs;
    this.#tickets = new Tickets(link);
    this.#roster = new Roster(link, log, {
      draining: (worker) => this.#interrupt((pending) => pending.worker === worker && !pending.claimed),
      gone: (worker) => {
        this.#interrupt((pending) => pending.worker === worker);
        this.#affinity.forget(worker);
        // A worker that only lost Redis is back with the same heartbeat, and its new tickets must not be swept away.
        queueMicrotask(() => {
          if (!this.#roster.has(worker)) void this.#tickets.discard(queues.own(worker));
        });
      },
      retired: (fingerprint) => void this.#tickets.discard(queues.shared(fingerprint)),
    });
    this.#admission = new Admission(deadlines, () =>
      this.#roster.serving.reduce((places, { capacity }) => places + capacity, 0),
    );
    link.on("lost", () => {
      for (const pending of this.#pending.values()) pending.reject(redisDown());
    });
  }

  get connected(): boolean {
    return this.#link.connected;
  }

  models(): KnownModel[] {
    return this.#roster.models();
  }

  workers(): Member[] {
    return this.#roster.serving;
  }

  run(fingerprint: string, ...[job, emit, signal]: Parameters<RunJob>): Promise<void> {
    return this.#admission.run(job, emit, signal, (admitted) => this.#deliver(fingerprint, admitted));
  }

  async count(name: string, windowMs: number): Promise<WindowCount> {
    const key = this.#link.key(`count:${name}`);
    const transaction = this.#link.commands.multi().set(key, 0, "PX", windowMs, "NX").incr(key).pttl(key);
    const replies = this.connected ? await transaction.exec().catch(() => null) : null;
    const [, count, remainingMs] = replies?.map(([, reply]) => reply) ?? [];
    if (typeof count !== "number" || typeof remainingMs !== "number") throw redisDown();
    return { count, remainingMs };
  }

  tell(news: unknown): void {
    void this.#link.broadcast(channels.news, news);
  }

  onNews(listener: (news: unknown) => void): void {
    this.#listeners.push(listener);
  }

  async close(): Promise<void> {
    await this.#tickets.close();
    this.#link.close();
  }

  /** Waits for every worker's answer, or until one that is silent would count as gone. */
  async #callRoll(): Promise<void> {
    const workers = (await this.#link.broadcast(channels.rollCall, null)) ?? 0;
    for (let pulses = 0; this.#rollCallAnswers < workers && pulses <= MAX_SILENT_PULSES; pulses++) {
      await once(this.#link, "pulse");
    }
  }

  #exchangeHeartbeats(): Promise<void> {
    const link = this.#link;
    const { priorities } = this.#admission;
    link.on("pulse", () => {
      const heartbeat: GatewayHeartbeat = { outages: link.outages, backlog: priorities.backlog };
      void link.broadcast(channels.gateways, heartbeat);
    });
    const peers = new Presence(link, (gateway) => priorities.elsewhere.delete(gateway));
    return link.listen(channels.gateways, (heartbeat: GatewayHeartbeat, gateway) => {
      if (gateway === link.id) return;
      peers.hear(gateway, heartbeat);
      priorities.elsewhere.set(gateway, heartbeat.backlog);
    });
  }

  async #deliver(fingerprint: string, admitted: Admitted): Promise<void> {
    if (!this.connected) throw redisDown();
    const { job, signal } = admitted;
    const workers = this.#roster.serving.filter(({ card }) => card.fingerprint === fingerprint);
    const worker = this.#affinity.choose(job.marks ?? [], workers)?.id;
    if (worker === undefined) throw new JobError("unavailable", "No worker is serving this model");

    const id = randomUUID();
    const shared = queues.shared(fingerprint);
    const spill = () => this.#offer(id, shared, () => void this.#link.broadcast(channels.wake(shared), null));
    const spillTimer = setTimeout(() => void spill(), this.#warmWaitMs);
    try {
      await new Promise<void>((resolve, reject) => {
        this.#pending.set(id, { ...admitted, worker, claimed: false, queues: new Set(), resolve, reject });
        signal.addEventListener("abort", () => reject(signal.reason));
        void this.#offer(id, queues.own(worker), () => this.#sendJob(worker, id, admitted, false));
      });
    } catch (error) {
      this.#send(this.#pending.get(id)?.worker ?? worker, { type: "cancel", id });
      // A worker's own queue goes with it, but a ticket that it took from the shared one would stay.
      if (error instanceof Interrupted) this.#tickets.withdraw(shared, id);
      throw error;
    } finally {
      clearTimeout(spillTimer);
      this.#withdrawTickets(id);
      this.#pending.delete(id);
    }
  }

  /** The ticket and the word of it go out together, which saves a round trip. */
  async #offer(id: string, queue: string, tell: () => void): Promise<void> {
    await this.#tickets.open(queue);
    const pending = this.#pending.get(id);
    if (!pending || pending.claimed) return;
    pending.queues.add(queue);
    this.#tickets.add(queue, id, { gateway: this.#link.id, lane: pending.lane }, pending.priority);
    tell();
  }

  #hear(worker: string, message: ToGateway): void {
    if (message.type === "warm") {
      this.#rollCallAnswers++;
      return this.#affinity.learn({ worker, marks: message.marks, newcomer: false });
    }
    if (message.type === "claim") return this.#handOver(worker, message);
    const pending = this.#pending.get(message.id);
    // A warm worker that lost the race for the job may have begun to answer.
    if (pending?.worker !== worker) return;
    switch (message.type) {
      case "event":
        return pending.emit(message.event);
      case "done":
        return pending.resolve();
      case "dropped":
        return pending.reject(new Interrupted(pending.claimed));
      case "error":
        return pending.reject(new JobError(message.code, message.message));
    }
  }

  /** The first claim wins. */
  #handOver(worker: string, { id, queue, hasJob }: Extract<ToGateway, { type: "claim" }>): void {
    const pending = this.#pending.get(id);
    if (!pending || pending.claimed) return this.#send(worker, { type: "cancel", id });
    if (!hasJob) this.#sendJob(worker, id, pending, true);
    if (worker !== pending.worker) {
      this.#send(pending.worker, { type: "cancel", id });
      this.#affinity.move({ worker, marks: pending.job.marks ?? [], newcomer: false });
    }
    pending.worker = worker;
    pending.claimed = true;
    pending.start();
    pending.queues.delete(queue);
    this.#withdrawTickets(id);
  }

  #withdrawTickets(id: string): void {
    const holders = this.#pending.get(id)?.queues;
    for (const queue of holders ?? []) this.#tickets.withdraw(queue, id);
    holders?.clear();
  }

  #sendJob(worker: string, id: string, { job, lane }: Admitted, forClaim: boolean): void {
    this.#send(worker, { type: "job", id, format: JOB_FORMAT, lane, forClaim, job });
  }

  #send(worker: string, message: ToWorker): void {
    void this.#link.send(worker, message).then((heard) => heard || this.#roster.drop(worker));
  }

  #interrupt(affected: (pending: Pending) => boolean): void {
    for (const pending of this.#pending.values()) {
      if (affected(pending)) pending.reject(new Interrupted(pending.claimed));
    }
  }
}
