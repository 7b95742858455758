import { randomUUID } from "node:crypto";
import { Queue } from "bullmq";
import type { Logger } from "pino";
import { type Job, JobError, type JobEvent } from "../job.ts";
import { type Dispatcher, type KnownModel, MAX_QUEUE_WAIT_MS, QUEUE_TIMEOUT_MESSAGE } from "../transport.ts";
import { Link } from "./link.ts";
import { names, type Ticket, type ToGateway, type ToWorker } from "./protocol.ts";
import { Roster } from "./roster.ts";

interface Pending {
  job: Job;
  emit(event: JobEvent): void;
  resolve(): void;
  reject(error: unknown): void;
  queueTimer: NodeJS.Timeout;
  /** Set once a worker has claimed the ticket. */
  worker?: string;
}

const redisDown = () => new JobError("unavailable", "The gateway cannot reach Redis");
const workerLost = () => new JobError("unavailable", "The worker that held this request went away");

/** The gateway's end of the Redis queue. */
export class RedisDispatcher implements Dispatcher {
  readonly #id = randomUUID();
  readonly #link: Link;
  readonly #roster = new Roster((worker) => this.#reject(workerLost(), (pending) => pending.worker === worker));
  readonly #queues = new Map<string, Queue<Ticket>>();
  readonly #pending = new Map<string, Pending>();

  static async connect(url: string, log: Logger): Promise<RedisDispatcher> {
    const link = await Link.open(url, log);
    const dispatcher = new RedisDispatcher(link);
    await link.listen(names.inbox(dispatcher.#id), (message: ToGateway) => dispatcher.#hear(message));
    await dispatcher.#roster.join(link);
    return dispatcher;
  }

  private constructor(link: Link) {
    this.#link = link;
    link.onLost(() => this.#reject(redisDown(), () => true));
  }

  models(): KnownModel[] {
    const models = this.#roster.models();
    return this.#link.connected ? models : models.map(({ card }) => ({ card, workers: 0 }));
  }

  async run(fingerprint: string, job: Job, emit: (event: JobEvent) => void, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (!this.#link.connected) throw redisDown();
    const id = randomUUID();
    const queue = this.#queueOf(fingerprint);
    const hangUp = () => this.#pending.get(id)?.reject(signal.reason);
    try {
      await new Promise<void>((resolve, reject) => {
        const queueTimer = setTimeout(
          () => reject(new JobError("unavailable", QUEUE_TIMEOUT_MESSAGE)),
          MAX_QUEUE_WAIT_MS,
        );
        this.#pending.set(id, { job, emit, resolve, reject, queueTimer });
        signal.addEventListener("abort", hangUp);
        queue
          .add("job", { gateway: this.#id }, { jobId: id })
          .then(() => this.#link.send(names.wake(fingerprint), null))
          .catch(() => reject(redisDown()));
      });
    } catch (error) {
      const worker = this.#pending.get(id)?.worker;
      if (worker) void this.#send(worker, { type: "cancel", id });
      // Should this fail, the worker that claims the ticket is told to drop it.
      else queue.remove(id).catch(() => {});
      throw error;
    } finally {
      signal.removeEventListener("abort", hangUp);
      clearTimeout(this.#pending.get(id)?.queueTimer);
      this.#pending.delete(id);
    }
  }

  async close(): Promise<void> {
    this.#roster.close();
    await Promise.all([...this.#queues.values()].map((queue) => queue.close()));
    this.#link.close();
  }

  #hear(message: ToGateway): void {
    const { id } = message;
    const pending = this.#pending.get(id);
    switch (message.type) {
      case "claim":
        return void this.#handOver(id, message.worker);
      case "event":
        return pending?.emit(message.event);
      case "done":
        return pending?.resolve();
      case "error":
        return pending?.reject(new JobError(message.code, message.message));
    }
  }

  async #handOver(id: string, worker: string): Promise<void> {
    const pending = this.#pending.get(id);
    if (!pending || pending.worker) return void this.#send(worker, { type: "cancel", id });
    pending.worker = worker;
    clearTimeout(pending.queueTimer);
    if (!(await this.#send(worker, { type: "job", id, job: pending.job }))) pending.reject(workerLost());
  }

  #send(worker: string, message: ToWorker): Promise<boolean> {
    return this.#link.send(names.inbox(worker), message);
  }

  #reject(error: JobError, affected: (pending: Pending) => boolean): void {
    for (const pending of this.#pending.values()) {
      if (affected(pending)) pending.reject(error);
    }
  }

  #queueOf(fingerprint: string): Queue<Ticket> {
    const queue =
      this.#queues.get(fingerprint) ??
      new Queue<Ticket>(fingerprint, {
        connection: this.#link.commands,
        prefix: this.#link.prefix,
        defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
        streams: { events: { maxLen: 100 } },
        // The link reports the state of the connection.
      }).on("error", () => {});
    this.#queues.set(fingerprint, queue);
    return queue;
  }
}
