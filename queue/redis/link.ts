import { Redis } from "ioredis";
import type { Logger } from "pino";

const RECONNECT_MS = 200;
const COMMAND_TIMEOUT_MS = 2_000;

/** One process's connections to Redis, and the messages that it sends and hears. */
export class Link {
  readonly commands: Redis;
  /** Starts every key and channel. It holds the database's number, since channels are common to all databases. */
  readonly prefix: string;
  readonly #subscriber: Redis;
  readonly #listeners = new Map<string, (message: never) => void>();
  readonly #outboxes = new Map<string, { messages: unknown[]; sent: Promise<boolean> }>();

  static async open(url: string, log: Logger): Promise<Link> {
    const link = new Link(url, log);
    const failure = new Promise<never>((_, reject) => link.commands.once("error", reject));
    try {
      await Promise.race([failure, Promise.all([link.commands.connect(), link.#subscriber.connect()])]);
      return link;
    } catch (cause) {
      link.close();
      const { host, port } = link.commands.options;
      throw new Error(`Cannot use Redis at ${host}:${port}: ${(cause as Error).message}. Check --redis-url.`, {
        cause,
      });
    }
  }

  private constructor(url: string, log: Logger) {
    const options = { lazyConnect: true, maxRetriesPerRequest: null, retryStrategy: () => RECONNECT_MS };
    // A command that waited for Redis to come back would belong to a keystroke long past.
    const prompt = {
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      commandTimeout: COMMAND_TIMEOUT_MS,
    };
    this.commands = new Redis(url, { ...options, ...prompt });
    this.#subscriber = new Redis(url, options);
    this.prefix = `midfill:${this.commands.options.db}`;

    let connected = false;
    this.commands.on("ready", () => (connected = true));
    this.commands.on("reconnecting", () => {
      if (connected) log.error("lost Redis; reconnecting");
      connected = false;
    });
    for (const client of [this.commands, this.#subscriber]) {
      client.on("error", (error: Error) => log.debug({ reason: error.message }, "Redis error"));
    }
    this.#subscriber.on("message", (channel, payload) => {
      for (const message of JSON.parse(payload) as never[]) this.#listeners.get(channel)?.(message);
    });
  }

  get connected(): boolean {
    return this.commands.status === "ready" && this.#subscriber.status === "ready";
  }

  key(name: string): string {
    return `${this.prefix}:${name}`;
  }

  /** Messages in flight are lost with the connection. */
  onLost(listener: () => void): void {
    for (const client of [this.commands, this.#subscriber]) client.on("close", listener);
  }

  async listen(channel: string, listener: (message: never) => void): Promise<void> {
    this.#listeners.set(this.key(channel), listener);
    await this.#subscriber.subscribe(this.key(channel));
  }

  /** Resolves to whether anyone heard. What is sent to one channel in one go travels as one message. */
  send(channel: string, message: unknown): Promise<boolean> {
    const outbox = this.#outboxes.get(channel) ?? { messages: [], sent: this.#flushSoon(channel) };
    this.#outboxes.set(channel, outbox);
    outbox.messages.push(message);
    return outbox.sent;
  }

  close(): void {
    this.commands.disconnect();
    this.#subscriber.disconnect();
  }

  async #flushSoon(channel: string): Promise<boolean> {
    await new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
    const payload = JSON.stringify(this.#outboxes.get(channel)?.messages);
    this.#outboxes.delete(channel);
    // The error of a failed command quotes its arguments, so it goes no further.
    return (await this.commands.publish(this.key(channel), payload).catch(() => 0)) > 0;
  }
}
