import { once } from "node:events";
import { Worker } from "bullmq";
import { Redis } from "ioredis";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { JOB_FORMAT } from "../../queue/job.ts";
import { CARD_LIFETIME_MS, saveCard } from "../../queue/redis/cards.ts";
import { Link } from "../../queue/redis/link.ts";
import {
  channels,
  type JobMessage,
  queues,
  type ToGateway,
  type ToWorker,
  type WorkerHeartbeat,
} from "../../queue/redis/protocol.ts";
import { Roster } from "../../queue/redis/roster.ts";
import { Tickets } from "../../queue/redis/tickets.ts";
import { type Dispatcher, Interrupted } from "../../queue/transport.ts";
import { redisMissing, startRedis } from "../support/redis.ts";
import { CARD, jobOf, Puppet, quiet, submit } from "./puppet.ts";
import { connectGateway, connectWorker, LOYAL, untilWorkers } from "./redis-queue.ts";

describe.skipIf(redisMissing)("gateways and workers on one Redis", () => {
  let redis: Awaited<ReturnType<typeof startRedis>>;
  let url = "";
  let database = 0;
  beforeAll(async () => void (redis = await startRedis({ flags: ["--databases", "100"] })));
  beforeEach(() => void (url = `${redis.url}/${database++}`));
  afterAll(() => redis.stop());

  /** Newcomers pass over a worker with a single slot once a heartbeat has caught it at a job. */
  async function fleetOf(count: number, capacity: number, slots = capacity) {
    const gateway = await connectGateway(url, LOYAL);
    const workers = Array.from({ length: count }, () => new Puppet(capacity, { slots }));
    const drains = await Promise.all(workers.map((worker) => connectWorker(url, worker)));
    await untilWorkers(gateway, count);

    let sent = 0;
    /** Starts a job of the editor with these marks, and tells where. */
    const start = async (through: Dispatcher, ...marks: string[]) => {
      const name = `job ${sent++}`;
      const { ending } = submit(through, jobOf(name, { marks }));
      const holder = () => workers.findIndex(({ jobs }) => jobs.has(name));
      await expect.poll(holder, { interval: 5 }).not.toBe(-1);
      const finish = async () => {
        workers[holder()]?.jobs.get(name)?.finish();
        expect(await ending).toBe("done");
        return holder();
      };
      return { worker: holder(), finish };
    };
    const homes = async (through: Dispatcher, editors: string[]) => {
      const found = [];
      for (const editor of editors) found.push(await (await start(through, editor)).finish());
      return found;
    };
    return { gateway, workers, drains, start, homes };
  }

  async function openLink(): Promise<Link> {
    const link = await Link.open(url, quiet);
    onTestFinished(() => link.close());
    return link;
  }

  /** A gateway that the test plays by hand, and one worker. */
  async function handGateway() {
    const link = await openLink();
    const replies: ToGateway[] = [];
    let workerId = "";
    await link.receive((message: ToGateway) => replies.push(message));
    await link.listen(channels.workers, (_, sender) => (workerId = sender));
    link.on("pulse", () => void link.broadcast(channels.gateways, { outages: link.outages, backlog: {} }));
    const worker = new Puppet(8);
    await connectWorker(url, worker);
    await expect.poll(() => workerId).not.toBe("");
    const tickets = new Tickets(link);
    const addTicket = async (id: string, priority = 1) => {
      await tickets.open(queues.own(workerId));
      tickets.add(queues.own(workerId), id, { gateway: link.id, lane: "ada" }, priority);
    };
    const sendJob = (id: string, fields: Partial<JobMessage> = {}) => {
      const message = { type: "job", id, format: JOB_FORMAT, lane: "ada", forClaim: false, job: jobOf(id), ...fields };
      return link.send(workerId, message);
    };
    return { link, worker, replies, addTicket, sendJob };
  }

  const HEARTBEAT: WorkerHeartbeat = {
    format: JOB_FORMAT,
    card: CARD,
    capacity: 1,
    jobs: 0,
    draining: false,
    outages: 0,
  };
  const EDITORS = ["a", "b", "c", "d", "e", "f"];

  test("spreads a few editors evenly, and finds them again through any gateway, even a new one", async () => {
    const { gateway, homes, start } = await fleetOf(2, 4);
    const peer = await connectGateway(url, LOYAL);
    const first = await homes(gateway, EDITORS);
    expect(first.toSorted((a, b) => a - b)).toEqual([0, 0, 0, 1, 1, 1]);
    // Backwards, since taking the workers in turn would match otherwise.
    expect(await homes(peer, EDITORS.toReversed())).toEqual(first.toReversed());
    expect(await homes(await connectGateway(url, LOYAL), EDITORS.toReversed())).toEqual(first.toReversed());

    await (await start(gateway, "new mark", "b")).finish();
    expect(await homes(peer, ["new mark"])).toEqual([first[1]]);
  });

  test("passes over a worker with a whole batch, but not one that a heartbeat has caught at a job", async () => {
    const { gateway, homes, start } = await fleetOf(2, 8, 2);
    const untilJobs = (count: number) => expect.poll(() => gateway.workers().map(({ jobs }) => jobs)).toContain(count);
    const { worker: busy } = await start(gateway, "first");
    await untilJobs(1);
    expect(await homes(gateway, ["a", "b"])).toEqual([1 - busy, busy]);
    await start(gateway, "first");
    await untilJobs(2);
    expect(await homes(gateway, ["c", "d"])).toEqual([1 - busy, 1 - busy]);
  });

  test("has a new gateway wait for a worker that is slow to answer its roll call, but not for ever", async () => {
    const [slow, frozen] = await Promise.all([openLink(), openLink()]);
    await frozen.listen(channels.rollCall, () => {});
    let pulsesSinceCall = -Infinity;
    await slow.listen(channels.rollCall, () => (pulsesSinceCall = 0));
    await slow.listen(channels.gateways, (_, gateway) => {
      if (++pulsesSinceCall !== 2) return;
      void slow.broadcast(channels.workers, HEARTBEAT);
      void slow.send(gateway, { type: "warm", marks: [] });
    });
    expect((await connectGateway(url)).workers()).toHaveLength(1);
  });

  test("moves no editor for a worker that joins, and only its own for one that leaves", async () => {
    const { gateway, workers, drains, homes } = await fleetOf(3, 4);
    const before = await homes(gateway, EDITORS);
    workers.push(new Puppet(4, { slots: 4 }));
    await connectWorker(url, workers[3] as Puppet);
    await untilWorkers(gateway, 4);
    expect(await homes(gateway, EDITORS)).toEqual(before);

    await drains[0]?.();
    await untilWorkers(gateway, 3);
    const after = await homes(gateway, EDITORS);
    expect(after.map((worker, editor) => worker !== before[editor])).toEqual(before.map((worker) => worker === 0));
    expect(after).toContain(3);
  });

  test("gives a saturated worker's job to an idle one, where the editor then stays, and leaves no ticket", async () => {
    const { gateway, start, homes } = await fleetOf(2, 1);
    const first = await start(gateway, "editor");
    const second = await start(await connectGateway(url), "editor");
    expect(second.worker).not.toBe(first.worker);
    await Promise.all([first.finish(), second.finish()]);
    expect(await homes(gateway, ["editor"])).toEqual([second.worker]);

    const client = new Redis(url);
    onTestFinished(() => client.disconnect());
    await expect.poll(() => client.keys("*:????????-????-????-????-????????????")).toEqual([]);
  });

  test("serves a key's jobs in order, although a gateway that has few of them sends the last", async () => {
    const { gateway, workers, start } = await fleetOf(1, 1);
    const running = await start(gateway);
    const names = ["second", "third"];
    for (const name of names) submit(gateway, jobOf(name));
    const [quietGateway, listener] = await Promise.all([connectGateway(url), openLink()]);
    const senders = new Set<string>();
    await listener.listen(channels.gateways, (_, sender) => senders.add(sender));
    await expect.poll(() => senders.size).toBe(2);
    submit(quietGateway, jobOf("last"));
    await new Promise(setImmediate).then(() => quietGateway.count("settled", 1));
    await running.finish();
    for (const name of [...names, "last"]) (await workers[0]?.holding(name))?.finish();
    expect(workers[0]?.names.slice(1)).toEqual([...names, "last"]);
  });

  test("lets a draining worker finish what it holds, and hands back what waited for it", async () => {
    const { gateway, drains, start } = await fleetOf(1, 1);
    const running = await start(gateway);
    const waiting = submit(gateway, jobOf("waiting"));
    const drained = drains[0]?.();
    expect(await waiting.ending).toBeInstanceOf(Interrupted);
    expect(await waiting.ending).toHaveProperty("started", false);
    await running.finish();
    await drained;
    expect((await connectGateway(url)).models()).toEqual([{ card: CARD, workers: 0 }]);
  });

  test("sends no job to a worker of another format", async () => {
    const [gateway, stranger] = await Promise.all([connectGateway(url), openLink()]);
    const card = { ...CARD, fingerprint: "stranger" };
    await stranger.broadcast(channels.workers, { ...HEARTBEAT, format: JOB_FORMAT + 1, card });
    await stranger.broadcast(channels.workers, HEARTBEAT);
    await expect.poll(() => gateway.models()).not.toEqual([]);
    expect(gateway.models()).toEqual([{ card: CARD, workers: 1 }]);
  });

  test("has a worker refuse a job of another format, and outlive a message that it cannot read", async () => {
    const { link, worker, replies, addTicket, sendJob } = await handGateway();
    await link.commands.publish(link.key(channels.gateways), "not a message");
    await addTicket("new");
    await sendJob("new", { format: JOB_FORMAT + 1 });
    await expect.poll(() => replies.at(-1)).toMatchObject({ type: "error", message: expect.stringMatching(/format/) });
    expect(worker.names).toEqual([]);
  });

  test("has a worker that takes a ticket ahead of its job run that job once, and still fetch the others", async () => {
    const { worker, replies, addTicket, sendJob } = await handGateway();
    await addTicket("first", 2);
    await addTicket("overtaking", 1);
    await sendJob("first");
    await expect.poll(() => replies).toMatchObject([{ type: "claim", id: "overtaking", hasJob: false }]);
    await sendJob("overtaking");
    await worker.holding("first");
    await sendJob("overtaking", { forClaim: true, job: jobOf("again") });
    await addTicket("last");
    await sendJob("last");
    await worker.holding("last");
    expect(worker.names).toEqual(["overtaking", "first", "last"]);
  });

  test("has a worker tell a gateway of each job that it drops, started or not", async () => {
    const { link, worker, replies, addTicket, sendJob } = await handGateway();
    await once(link, "pulse");
    await addTicket("running");
    await Promise.all([sendJob("running"), sendJob("offered")]);
    await worker.holding("running");
    link.outages++;
    await expect
      .poll(() => replies.flatMap((reply) => (reply.type === "dropped" ? [reply.id] : [])).sort())
      .toEqual(["offered", "running"]);
  });

  test("sends the job again to a warm worker that claims it without having it", async () => {
    const [gateway, worker] = await Promise.all([connectGateway(url), openLink()]);
    worker.on("pulse", () => void worker.broadcast(channels.workers, HEARTBEAT));
    await worker.receive((message: ToWorker, sender) => {
      const { id } = message;
      const claim: ToGateway = { type: "claim", id, queue: queues.own(worker.id), hasJob: false };
      if (message.type === "job") void worker.send(sender, message.forClaim ? { type: "done", id } : claim);
    });
    await untilWorkers(gateway, 1);
    expect(await submit(gateway, jobOf("lost")).ending).toBe("done");
  });

  test("clears away the shared ticket of a worker that is lost just after its claim", async () => {
    const [gateway, worker] = await Promise.all([connectGateway(url), openLink()]);
    worker.on("pulse", () => void worker.broadcast(channels.workers, { ...HEARTBEAT, outages: worker.outages }));
    await worker.receive(() => {});
    await untilWorkers(gateway, 1);
    const queue = queues.shared(CARD.fingerprint);
    const reader = new Worker(queue, null, { connection: worker.commands, prefix: worker.prefix });
    onTestFinished(() => reader.close(true));

    const { ending } = submit(gateway, jobOf("lost"));
    const { id, data } = await vi.waitUntil(() => reader.getNextJob("0", { block: false }), 20_000);
    await worker.send(data.gateway, { type: "claim", id, queue, hasJob: true });
    worker.outages++;
    expect(await ending).toBeInstanceOf(Interrupted);
    await expect.poll(() => worker.commands.keys(`*:${id}`)).toEqual([]);
  });

  test("leaves the queue of a worker that is back from an outage, and sweeps that of one that is gone", async () => {
    const [gateway, worker] = await Promise.all([connectGateway(url), openLink()]);
    const beat = () => void worker.broadcast(channels.workers, { ...HEARTBEAT, outages: worker.outages });
    worker.on("pulse", beat);
    await untilWorkers(gateway, 1);
    await worker.receive(() => {});
    const before = submit(gateway, jobOf("before"));
    const ownKeys = () => worker.commands.keys(`*${worker.id}:*`);
    await expect.poll(ownKeys).not.toEqual([]);
    worker.outages++;
    expect(await before.ending).toBeInstanceOf(Interrupted);
    await once(worker, "pulse");
    expect(await ownKeys()).not.toEqual([]);
    worker.off("pulse", beat);
    await expect.poll(ownKeys).toEqual([]);
  });

  test("counts on no worker after its own outage until it has heard from it again", async () => {
    const [gateway, worker] = await Promise.all([connectGateway(url), openLink()]);
    await worker.broadcast(channels.workers, HEARTBEAT);
    await untilWorkers(gateway, 1);
    await worker.commands.client("KILL", "TYPE", "pubsub");
    await expect.poll(() => gateway.connected, { interval: 5 }).toBe(false);
    await expect.poll(() => gateway.connected).toBe(true);
    expect(gateway.workers()).toEqual([]);
    await expect.poll(() => worker.connected).toBe(true);
    await worker.broadcast(channels.workers, { ...HEARTBEAT, outages: worker.outages });
    await untilWorkers(gateway, 1);
  });

  test("waits a moment after its outage for all of its workers, so that no editor moves to the first", async () => {
    const [link, first, second] = await Promise.all([openLink(), openLink(), openLink()]);
    const roster = new Roster(link, quiet, { draining() {}, gone() {}, retired() {} });
    await roster.join();
    for (const worker of [first, second]) await worker.broadcast(channels.workers, HEARTBEAT);
    await expect.poll(() => roster.serving, { interval: 5 }).toHaveLength(2);
    // The outage and the pulses are played, so that no real pulse ends the wait.
    const emit = link.emit.bind(link);
    link.emit = () => false;
    emit("lost");
    await first.broadcast(channels.workers, HEARTBEAT);
    await expect.poll(() => roster.has(first.id)).toBe(true);
    expect(roster.serving).toEqual([]);
    for (const _ of [1, 2, 3]) emit("pulse");
    expect(roster.serving.map(({ id }) => id)).toEqual([first.id]);
  });

  test("connects again even after the client has given up", async () => {
    const link = await openLink();
    link.commands.disconnect();
    await once(link, "restored");
    expect(await link.commands.ping()).toBe("PONG");
  });

  test("lists a pool at zero for days, and then forgets its card and its queue", async () => {
    const link = await openLink();
    const retired = { ...CARD, fingerprint: "retired", pool: "old" };
    await saveCard(link, CARD, Date.now() - CARD_LIFETIME_MS / 2);
    await saveCard(link, retired, Date.now() - CARD_LIFETIME_MS);
    const tickets = new Tickets(link);
    await tickets.open(queues.shared("retired"));
    tickets.add(queues.shared("retired"), "stale", { gateway: link.id, lane: "ada" }, 1);
    await expect.poll(() => link.commands.keys("*retired*:stale")).toHaveLength(1);

    expect((await connectGateway(url)).models()).toEqual([{ card: CARD, workers: 0 }]);
    await expect.poll(() => link.commands.keys("*retired*")).toEqual([]);
    expect(await link.commands.hkeys(link.key(`cards-${JOB_FORMAT}`))).toEqual([CARD.fingerprint]);
  });
});
