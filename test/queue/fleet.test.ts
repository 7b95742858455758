import { Redis } from "ioredis";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { JOB_FORMAT } from "../../queue/job.ts";
import { Link } from "../../queue/redis/link.ts";
import { channels, queues, type ToGateway, type WorkerHeartbeat } from "../../queue/redis/protocol.ts";
import { Tickets } from "../../queue/redis/tickets.ts";
import { type Dispatcher, Interrupted } from "../../queue/transport.ts";
import { redisMissing, startRedis } from "../support/redis.ts";
import { CARD, jobOf, Puppet, quiet, submit } from "./puppet.ts";
import { connectGateway, connectWorker, untilWorkers } from "./redis-queue.ts";

describe.skipIf(redisMissing)("gateways and workers on one Redis", () => {
  let redis: Awaited<ReturnType<typeof startRedis>>;
  let url = "";
  let database = 0;
  beforeAll(async () => void (redis = await startRedis()));
  beforeEach(() => void (url = `${redis.url}/${database++}`));
  afterAll(() => redis.stop());

  async function fleetOf(count: number, capacity: number) {
    const gateway = await connectGateway(url);
    const workers = Array.from({ length: count }, () => new Puppet(capacity));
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

  const EDITORS = ["a", "b", "c", "d", "e", "f"];

  test("spreads a few editors evenly, and finds them again through any gateway, even a new one", async () => {
    const { gateway, homes, start } = await fleetOf(2, 4);
    const peer = await connectGateway(url);
    const first = await homes(gateway, EDITORS);
    expect(first.toSorted((a, b) => a - b)).toEqual([0, 0, 0, 1, 1, 1]);
    // Backwards, since taking the workers in turn would match otherwise.
    expect(await homes(peer, EDITORS.toReversed())).toEqual(first.toReversed());
    expect(await homes(await connectGateway(url), EDITORS.toReversed())).toEqual(first.toReversed());

    await (await start(gateway, "new mark", "b")).finish();
    expect(await homes(peer, ["new mark"])).toEqual([first[1]]);
  });

  test("moves no editor for a worker that joins, and only its own for one that leaves", async () => {
    const { gateway, workers, drains, homes } = await fleetOf(3, 4);
    const before = await homes(gateway, EDITORS);
    workers.push(new Puppet(4));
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
    const second = await start(gateway, "editor");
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
    const heartbeat: WorkerHeartbeat = {
      format: JOB_FORMAT + 1,
      card,
      capacity: 1,
      jobs: 0,
      draining: false,
      outages: 0,
    };
    await stranger.broadcast(channels.workers, heartbeat);
    await stranger.broadcast(channels.workers, { ...heartbeat, format: JOB_FORMAT, card: CARD });
    await expect.poll(() => gateway.models()).not.toEqual([]);
    expect(gateway.models()).toEqual([{ card: CARD, workers: 1 }]);
  });

  test("has a worker refuse a job of another format, and outlive a message that it cannot read", async () => {
    const { workers } = await fleetOf(1, 1);
    const stranger = await openLink();
    await stranger.commands.publish(stranger.key(channels.gateways), "not a message");
    const replies: ToGateway[] = [];
    await stranger.receive((message: ToGateway, worker) => {
      replies.push(message);
      if (message.type === "claim") {
        void stranger.send(worker, { type: "job", id: message.id, format: JOB_FORMAT + 1, job: jobOf("new") });
      }
    });
    const [tickets, queue] = [new Tickets(stranger), queues.shared(CARD.fingerprint)];
    await tickets.open(queue);
    tickets.add(queue, "ticket", { gateway: stranger.id, owner: "ada" }, 1);
    await stranger.broadcast(channels.wake(queue), null);
    await expect.poll(() => replies.at(-1)).toMatchObject({ type: "error", message: expect.stringMatching(/format/) });
    expect(workers[0]?.names).toEqual([]);
  });
});
