import { hostname } from "node:os";
import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import { JOB_FORMAT, JobError } from "../job.ts";
import { Tally } from "../tally.ts";
import type { Consumer } from "../transport.ts";
import { MARK_LIFETIME } from "./affinity.ts";
import { everyHour, saveCard } from "./cards.ts";
import { Intake } from "./intake.ts";
import { Link } from "./link.ts";
import { Presence } from "./presence.ts";
import {
  channels,
  type Heartbeat,
  type JobMessage,
  queues,
  type Ticket,
  type ToGateway,
  type ToWorker,
  type WorkerHeartbeat,
} from "./protocol.ts";

const MAX_WARM_MARKS = 2_048;
const NAME = hostname();
/** A chat template is many times the size of the rest of a heartbeat, and gateways remember it. */
const PULSES_PER_TEMPLATE = 5;

/** A claimed ticket, from the claim until its job ends. */
interface Claim extends Ticket {
  /** Set once the job has come. */
  running?: AbortController;
}

/** The worker's end of the Redis queue. */
export class RedisConsumer {
  readonly #link: Link;
  readonly #consumer: Consumer;
  readonly #log: Logger;
  readonly #intake: Intake;
  readonly #gateways: Presence;
  readonly #claims = new Map<string, Claim>();
  /** Jobs that have come ahead of their tickets. */
  readonly #offers = new Map<string, JobMessage & Pick<Ticket, "gateway">>();
  readonly #held = new Tally();
  readonly #warmMarks = new LRUCache<string, true>({ ...MARK_LIFETIME, max: MAX_WARM_MARKS });
  #onDrained: (() => void) | undefined;

  static async connect(url: string, consumer: Consumer, log: Logger): Promise<RedisConsumer> {
    const link = await Link.open(url, log);
    const self = new RedisConsumer(link, consumer, log);
    await link.receive((message: ToWorker, gateway) => self.#hear(gateway, message));
    await link.listen(channels.gateways, (heartbeat: Heartbeat, gateway) => self.#gateways.hear(gateway, heartbeat));
    await link.listen(channels.wake(queues.shared(consumer.card.fingerprint)), () => self.#intake.wake());
    await link.listen(channels.rollCall, (_, gateway) => self.#answerRollCall(gateway));
    let pulses = 0;
    link.on("pulse", () => void self.#announce(++pulses % PULSES_PER_TEMPLATE === 0));
    link.on("restored", () => void self.#join());
    everyHour(link, () => void saveCard(link, consumer.card));
    await self.#join();
    return self;
  }

  private constructor(link: Link, consumer: Consumer, log: Logger) {
    this.#link = link;
    this.#consumer = consumer;
    this.#log = log;
    this.#intake = new Intake(link, consumer, this.#held, (...ticket) => this.#claim(...ticket), log);
    this.#gateways = new Presence(link, (gateway) => this.#dropJobsOf(gateway));
    link.on("lost", () => {
      for (const id of this.#jobs().keys()) this.#release(id);
      // A gateway that shared this outage would otherwise lose its first new jobs, once its heartbeat tells of it.
      this.#gateways.forgetAll();
    });
  }

  get connected(): boolean {
    return this.#link.connected;
  }

  /** Takes no more jobs, finishes those that it holds, and disconnects. */
  async close(): Promise<void> {
    await this.#intake.close();
    const drained = new Promise<void>((resolve) => (this.#onDrained = resolve));
    await this.#announce();
    if (this.#claims.size > 0) await drained;
    await saveCard(this.#link, this.#consumer.card);
    // Once this is through, so is the last answer.
    await this.#announce();
    this.#link.close();
  }

  async #join(): Promise<void> {
    await saveCard(this.#link, this.#consumer.card);
    await this.#announce();
    this.#intake.wake();
  }

  #announce(withTemplate = true): Promise<unknown> {
    const card = withTemplate ? this.#consumer.card : { ...this.#consumer.card, chat: undefined };
    const { capacity, busySlots = 0 } = this.#consumer;
    this.#warmMarks.purgeStale();
    const load = { busySlots, warmth: this.#warmMarks.size };
    const state = { outages: this.#link.outages, jobs: this.#claims.size, draining: this.#onDrained !== undefined };
    const heartbeat: WorkerHeartbeat = { format: JOB_FORMAT, name: NAME, card, capacity, ...load, ...state };
    return this.#link.broadcast(channels.workers, heartbeat);
  }

  #answerRollCall(gateway: string): void {
    // The heartbeat goes first, since the gateway waits only for the marks.
    void this.#announce();
    this.#send(gateway, { type: "warm", marks: [...this.#warmMarks.keys()] });
  }

  #claim(id: string, ticket: Ticket, queue: string): void {
    // A job that waits has a ticket in both queues.
    if (this.#claims.has(id)) return;
    this.#claims.set(id, { ...ticket });
    this.#held.add(ticket.lane, 1);
    this.#gateways.expect(ticket.gateway);
    this.#send(ticket.gateway, { type: "claim", id, queue, hasJob: this.#offers.has(id) });
    // The claim goes out first: should the job kill this worker, the gateway has to know that it ran.
    setImmediate(() => void this.#run(id));
  }

  #hear(gateway: string, message: ToWorker): void {
    if (message.type === "cancel") return this.#release(message.id);
    const claim = this.#claims.get(message.id);
    // A claim that crossed with its offer brings the job a second time.
    if (message.forClaim && (!claim || claim.running)) return;
    this.#offers.set(message.id, { ...message, gateway });
    this.#gateways.expect(gateway);
    // Even if its ticket is here: that has then used up another's knock.
    this.#intake.knock(message.lane);
    if (claim) void this.#run(message.id);
  }

  /** Does nothing until both the ticket and the job are here. */
  async #run(id: string): Promise<void> {
    const claim = this.#claims.get(id);
    const offer = this.#offers.get(id);
    if (!claim || !offer) return;
    this.#offers.delete(id);
    const { format, job } = offer;
    claim.running = new AbortController();
    const { signal } = claim.running;
    const reply = (message: ToGateway) => signal.aborted || this.#send(claim.gateway, message);
    try {
      if (format !== JOB_FORMAT) {
        throw new JobError("unavailable", `The worker reads job format ${JOB_FORMAT}, and was sent format ${format}`);
      }
      for (const mark of job.marks ?? []) this.#warmMarks.set(mark, true);
      await this.#consumer.run(job, (event) => void reply({ type: "event", id, event }), signal);
      reply({ type: "done", id });
    } catch (error) {
      if (!signal.aborted && !(error instanceof JobError))
        this.#log.error({ err: error, requestId: job.requestId }, "a job failed");
      const { code, message } = error instanceof JobError ? error : new JobError("failed", "The worker failed");
      reply({ type: "error", id, code, message });
    } finally {
      this.#release(id);
    }
  }

  /** A gateway that does not hear has gone, and nobody is left to read its answers. */
  #send(gateway: string, message: ToGateway): void {
    void this.#link.send(gateway, message).then((heard) => heard || this.#gateways.drop(gateway));
  }

  #jobs(): Map<string, Pick<Ticket, "gateway">> {
    return new Map<string, Pick<Ticket, "gateway">>([...this.#offers, ...this.#claims]);
  }

  /** The gateway may only have stalled, and would then wait for these until their deadlines. */
  #dropJobsOf(gone: string): void {
    for (const [id, { gateway }] of this.#jobs()) {
      if (gateway !== gone) continue;
      this.#release(id);
      void this.#link.send(gateway, { type: "dropped", id } satisfies ToGateway);
    }
  }

  #release(id: string): void {
    this.#offers.delete(id);
    const claim = this.#claims.get(id);
    if (!claim) return;
    this.#claims.delete(id);
    this.#held.add(claim.lane, -1);
    claim.running?.abort("released");
    if (this.#claims.size === 0) this.#onDrained?.();
    // A stale ticket may have used up the knock of a live one.
    if (claim.running) this.#intake.fetch();
    else this.#intake.knock(claim.lane);
  }
}
