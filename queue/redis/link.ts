import { EventEmitter, once } from "node:events";
import { Redis, type RedisOptions } from "ioredis";
import type { Logger } from "pino";
import { parseRedisUrl } from "./address.ts";
import { Seal } from "./seal.ts";

const PULSE_MS = 200;
/** Ticks are counted, not time, so that a stall of this process is not taken for one of Redis. */
const MAX_SILENT_TICKS = 4;
const RECONNECT_MS = 100;
const OPEN_TIMEOUT_MS = 10_000;

const CLIENT_OPTIONS: RedisOptions = {
  lazyConnect: true,
  connectTimeout: 1_500,
  disconnectTimeout: 0,
  retryStrategy: () => RECONNECT_MS,
  sentinelRetryStrategy: () => RECONNECT_MS,
  sentinelCommandTimeout: 500,
  autoResubscribe: false,
  // A command that waited for Redis to come back would belong to a keystroke long past.
  enableOfflineQueue: false,
  autoResendUnfulfilledCommands: false,
  maxRetriesPerRequest: 0,
};

/** How many processes a message reached. Unknown if this link is lost, which says nothing about them. */
type Hearers = number | undefined;
type Listener = (message: never, sender: string) => void;

/**
 * One process's connections to Redis, and the messages that it sends and hears. It emits `pulse` each time that a message
 * to itself has come back, and `lost` when they stop: whatever was in flight is then gone. `restored` follows.
 */
export class Link extends EventEmitter {
  readonly commands: Redis;
  /** Starts every key and channel. It holds the database's number, since channels are common to all databases. */
  readonly prefix: string;
  connected = false;
  outages = 0;
  readonly #subscriber: Redis;
  readonly #log: Logger;
  readonly #seal = new Seal();
  readonly #listeners = new Map<string, Listener>();
  readonly #outboxes = new Map<string, { messages: unknown[]; hearers: Promise<Hearers> }>();
  readonly #ticker = setInterval(() => this.#tick(), PULSE_MS);
  #silentTicks = 0;

  static async open(url: string, log: Logger): Promise<Link> {
    const { label, options } = parseRedisUrl(url);
    const link = new Link({ ...CLIENT_OPTIONS, ...options }, log);
    // It rejects with the connection's own error, which says more than that of `connect`.
    const ready = (client: Redis) => once(client, "ready", { signal: AbortSignal.timeout(OPEN_TIMEOUT_MS) });
    try {
      const clients = [link.commands, link.#subscriber];
      for (const client of clients) client.connect().catch(() => {});
      await Promise.all(clients.map(ready));
      await link.listen(`pulse:${link.id}`, () => link.#hearPulse());
      link.connected = true;
      return link;
    } catch (error) {
      link.close();
      const { name, message } = error as Error;
      const reason = name === "AbortError" ? "it does not answer" : message.replace(/\.$/, "");
      throw new Error(`Cannot use Redis at ${label}: ${reason}. Check --redis-url.`);
    }
  }

  private constructor(options: RedisOptions, log: Logger) {
    super();
    this.#log = log;
    this.prefix = `midfill:${options.db}`;
    this.commands = new Redis(options);
    this.#subscriber = new Redis(options);
    for (const client of [this.commands, this.#subscriber]) {
      client.on("error", (error: Error) => log.debug({ reason: error.message }, "Redis error"));
      client.on("close", () => this.#lose());
      client.on("connect", () => (this.#silentTicks = 0));
    }
    this.#subscriber.on("ready", () => {
      if (this.#listeners.size > 0) this.#subscriber.subscribe(...this.#listeners.keys()).catch(() => {});
    });
    this.#subscriber.on("messageBuffer", (channel, payload) => this.#hear(channel.toString(), payload));
  }

  get id(): string {
    return this.#seal.id;
  }

  key(name: string): string {
    return `${this.prefix}:${name}`;
  }

  async listen(channel: string, listener: Listener): Promise<void> {
    this.#listeners.set(this.key(channel), listener);
    await this.#subscriber.subscribe(this.key(channel));
  }

  /** Hears what is sent to this process alone. */
  receive(listener: Listener): Promise<void> {
    return this.listen(inbox(this.id), listener);
  }

  /** In the clear, so never for source text. */
  broadcast(channel: string, message: unknown): Promise<Hearers> {
    return this.#post(channel, message, (text) => Buffer.from(text));
  }

  /** Resolves to false if the recipient has gone. */
  async send(recipient: string, message: unknown): Promise<boolean> {
    return (await this.#post(inbox(recipient), message, (text) => this.#seal.close(recipient, text))) !== 0;
  }

  close(): void {
    this.connected = false;
    clearInterval(this.#ticker);
    this.commands.disconnect();
    this.#subscriber.disconnect();
  }

  /** What is posted to one channel in one go travels as one message. */
  #post(channel: string, message: unknown, encode: (text: string) => Buffer): Promise<Hearers> {
    const flushSoon = async (messages: unknown[]) => {
      await new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
      this.#outboxes.delete(channel);
      const payload = Buffer.concat([Buffer.from(this.id), encode(JSON.stringify(messages))]);
      return this.commands.publish(this.key(channel), payload).catch(() => undefined);
    };
    const messages: unknown[] = [];
    const outbox = this.#outboxes.get(channel) ?? { messages, hearers: flushSoon(messages) };
    this.#outboxes.set(channel, outbox);
    outbox.messages.push(message);
    return outbox.hearers;
  }

  #hear(channel: string, payload: Buffer): void {
    if (this.connected) this.#silentTicks = 0;
    const sender = payload.toString("latin1", 0, this.id.length);
    const body = payload.subarray(this.id.length);
    try {
      const text = channel === this.key(inbox(this.id)) ? this.#seal.open(sender, body) : body.toString();
      for (const message of JSON.parse(text) as never[]) this.#listeners.get(channel)?.(message, sender);
    } catch (error) {
      // The error's own message may quote the text.
      this.#log.warn({ channel, kind: (error as Error).name }, "could not handle a message");
    }
  }

  #tick(): void {
    if (++this.#silentTicks < MAX_SILENT_TICKS) return void this.broadcast(`pulse:${this.id}`, null);
    this.#silentTicks = 0;
    // A frozen server, or one behind a dead route, never closes the connection itself.
    for (const client of [this.commands, this.#subscriber]) {
      if (client.status === "ready" || client.status === "connect") client.disconnect(true);
      // ioredis gives up for good when a look-up through Sentinel is cut short.
      else if (client.status === "end") client.connect().catch(() => {});
    }
    this.#lose();
  }

  #hearPulse(): void {
    if (!this.connected && this.commands.status === "ready") {
      this.connected = true;
      this.#silentTicks = 0;
      this.#log.info("Redis is back");
      this.emit("restored");
    }
    this.emit("pulse");
  }

  #lose(): void {
    if (!this.connected) return;
    this.connected = false;
    this.outages++;
    this.#log.error("lost Redis; reconnecting");
    this.emit("lost");
  }
}

const inbox = (id: string) => `inbox:${id}`;
