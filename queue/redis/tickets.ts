import { Queue } from "bullmq";
import type { Link } from "./link.ts";
import type { Ticket } from "./protocol.ts";

const ignore = () => {};

/** The BullMQ queues that tickets are put in. A failure needs no handling here: the link reports the outage behind it. */
export class Tickets {
  readonly #link: Link;
  readonly #queues = new Map<string, Queue<Ticket>>();

  constructor(link: Link) {
    this.#link = link;
    // A queue that was opened as Redis went away stays broken, and an empty Redis has forgotten the others' settings.
    link.on("restored", () => void this.close());
  }

  /** Resolves once `add` writes without first waiting for Redis, so that whatever is sent next arrives behind it. */
  async open(queue: string): Promise<void> {
    await this.#queue(queue).waitUntilReady().catch(ignore);
  }

  add(queue: string, id: string, ticket: Ticket, priority: number): void {
    this.#queue(queue).add("job", ticket, { jobId: id, priority }).catch(ignore);
  }

  /** Should this come too late, the worker that claims the ticket is told to drop it. */
  withdraw(queue: string, id: string): void {
    this.#queues.get(queue)?.remove(id).catch(ignore);
  }

  /** Not `obliterate`, which pauses first: cut short, it would stop for good the queue of a worker that comes back. */
  async discard(name: string): Promise<void> {
    const queue = this.#queue(name);
    this.#queues.delete(name);
    await queue.drain().catch(ignore);
    await queue.clean(0, 0, "active").catch(ignore);
    await this.#link.commands.unlink(Object.values(queue.keys)).catch(ignore);
    await queue.close().catch(ignore);
  }

  async close(): Promise<void> {
    const open = [...this.#queues.values()];
    this.#queues.clear();
    await Promise.allSettled(open.map((queue) => queue.close()));
  }

  #queue(name: string): Queue<Ticket> {
    const queue =
      this.#queues.get(name) ??
      new Queue<Ticket>(name, {
        connection: this.#link.commands,
        prefix: this.#link.prefix,
        defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
        streams: { events: { maxLen: 100 } },
      }).on("error", ignore);
    this.#queues.set(name, queue);
    return queue;
  }
}
