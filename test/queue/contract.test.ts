import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Deadlines, MAX_JOBS_OF_ONE_USER, MAX_WAITING_JOBS } from "../../queue/admission.ts";
import { inProcessQueue } from "../../queue/in-process.ts";
import { JobError } from "../../queue/job.ts";
import { type Dispatcher, OverShare } from "../../queue/transport.ts";
import { redisMissing, startRedis } from "../support/redis.ts";
import { jobOf, Puppet, submit, textEvent } from "./puppet.ts";
import { connectGateway, connectWorker, PATIENT, untilWorkers } from "./redis-queue.ts";

let redis: Awaited<ReturnType<typeof startRedis>> | undefined;
let database = 0;
beforeAll(async () => void (redis = redisMissing ? undefined : await startRedis()));
afterAll(() => redis?.stop());

const TRANSPORTS: Record<string, (puppet: Puppet, deadlines: Deadlines) => Promise<Dispatcher>> = {
  "in process": async (puppet, deadlines) => inProcessQueue(puppet, deadlines),
  async "on Redis"(puppet, deadlines) {
    const url = `${redis?.url}/${database++}`;
    const dispatcher = await connectGateway(url, deadlines);
    await connectWorker(url, puppet);
    await untilWorkers(dispatcher, 1);
    return dispatcher;
  },
};

describe.for(Object.entries(TRANSPORTS).slice(0, redisMissing ? 1 : undefined))("the queue %s", ([, connect]) => {
  async function open(capacity: number, deadlines: Partial<Deadlines> = {}) {
    const worker = new Puppet(capacity);
    const queue = await connect(worker, { ...PATIENT, ...deadlines });
    const send = (...job: Parameters<typeof jobOf>) => submit(queue, jobOf(...job));
    /** Whatever was sent before has reached the queue once this has been there and back. */
    const settled = () => new Promise(setImmediate).then(() => queue.count("settled", 1));
    return { worker, queue, send, settled };
  }

  test("hands the job over as it is, and brings back its events in order", async () => {
    const { worker, queue, send } = await open(1);
    expect(queue.models()).toEqual([{ card: worker.card, workers: 1 }]);
    const name = 'naïve "😀"\n\u2028\ud800';
    const { events, ending } = send(name);
    const { job, emit, finish } = await worker.holding(name);
    expect(job).toEqual(jobOf(name));
    const sent = ["a", "b", "c"].map(textEvent);
    for (const event of sent) emit(event);
    finish();
    expect(await ending).toBe("done");
    expect(events).toEqual(sent);
  });

  test("passes on a job's failure, and frees its place", async () => {
    const { worker, send } = await open(1);
    const { ending } = send("first");
    send("second");
    (await worker.holding("first")).fail(new JobError("context_exceeded", "Too long"));
    expect(await ending).toMatchObject({ code: "context_exceeded", message: "Too long" });
    await worker.holding("second");
  });

  test("stops a running job at a hang-up, and never starts one that was still waiting", async () => {
    const { worker, send, settled } = await open(1);
    const running = send("running");
    const { signal } = await worker.holding("running");
    const waiting = send("waiting");
    send("next");
    await settled();
    waiting.hangUp();
    running.hangUp();
    expect([await waiting.ending, await running.ending]).toEqual(["hung up", "hung up"]);
    await worker.holding("next");
    expect(signal.aborted).toBe(true);
    expect(worker.names).toEqual(["running", "next"]);
  });

  test("keeps room on a worker for others while one key floods it", async () => {
    const { worker, send } = await open(8);
    for (let index = 0; index < 20; index++) send(`flood ${index}`, { owner: "flooder" });
    await worker.holding("flood 3");
    send("keystroke");
    await worker.holding("keystroke");
    expect(worker.names).toEqual(["flood 0", "flood 1", "flood 2", "flood 3", "keystroke"]);
  });

  test("keeps room for a key's keystrokes among its own warm-ups and long generations", async () => {
    const { worker, send } = await open(8);
    for (let index = 0; index < 12; index++) send(`background ${index}`, { maxTokens: index % 2 ? 0 : 1000 });
    await worker.holding("background 3");
    send("keystroke");
    await worker.holding("keystroke");
    expect(worker.names).toHaveLength(5);
  });

  test("serves light keys first, and keystrokes ahead of warm-ups and long generations", async () => {
    const { worker, send, settled } = await open(1);
    send("running", { owner: "busy" });
    await worker.holding("running");
    send("warm-up", { maxTokens: 0 });
    send("long", { owner: "bob", maxTokens: 1000 });
    send("second of a busy key", { owner: "busy" });
    send("keystroke");
    await settled();
    for (const name of ["running", "keystroke", "second of a busy key", "warm-up", "long"]) {
      (await worker.holding(name)).finish();
    }
    expect(worker.names).toEqual(["running", "keystroke", "second of a busy key", "warm-up", "long"]);
  });

  test("lets no job overtake one of the same key that came at a peak", async () => {
    const { worker, send, settled } = await open(1);
    const peak = ["1", "2", "3", "4"].map((name) => send(name));
    const running = await worker.holding("1");
    for (const { hangUp } of peak.slice(1, 3)) hangUp();
    await settled();
    send("later");
    await settled();
    running.finish();
    await expect.poll(() => worker.names).toEqual(["1", "4"]);
  });

  test("refuses a key that has its share of the queue at once, and still takes another's", async () => {
    const { worker, send } = await open(4);
    const share = (4 + MAX_WAITING_JOBS) / 2;
    const flood = Array.from({ length: share }, (_, index) => send(`flood ${index}`, { owner: "flooder" }));
    expect(await send("one more", { owner: "flooder" }).ending).toBeInstanceOf(OverShare);
    send("keystroke");
    await worker.holding("keystroke");
    for (const { hangUp } of flood) hangUp();
    expect(new Set(await Promise.all(flood.map(({ ending }) => ending)))).toEqual(new Set(["hung up"]));
    send("later", { owner: "flooder" });
    await worker.holding("later");
  });

  test("gives up on a keystroke that no worker takes in time, sooner than on a long generation", async () => {
    const { worker, send } = await open(1, { maxWaitMs: 600 });
    send("running", { owner: "bob", maxTokens: 1000 });
    const running = await worker.holding("running");
    send("long", { maxTokens: 1000 });
    expect(String(await send("late").ending)).toMatch(/stayed busy for 0.6 s/);
    running.finish();
    await worker.holding("long");
    expect(worker.names).toEqual(["running", "long"]);
  });

  test("lets a lone user's keystrokes wait for each other, and sheds only what is too many for one person", async () => {
    const { worker, send } = await open(1, { maxWaitMs: 400 });
    // A long generation, so that it is not shed itself while a busy machine hands it over.
    send("cold", { maxTokens: 1000 });
    await worker.holding("cold");
    const oldest = send("oldest");
    const rest = Array.from({ length: MAX_JOBS_OF_ONE_USER - 1 }, (_, index) => send(`typed ${index}`));
    expect(String(await oldest.ending)).toMatch(/stayed busy for 0.4 s/);
    expect(String(await rest[0]?.ending)).toMatch(/stayed busy for 4 s/);
  });

  test("stops a job whose worker stays silent", async () => {
    const { worker, send } = await open(1, { deadlineMs: 300 });
    expect(String(await send("stuck").ending)).toMatch(/no answer for 0.3 s/);
    await expect.poll(() => worker.jobs.get("stuck")?.signal.aborted).toBe(true);
  });

  test("counts by name, and starts over after the window", async () => {
    const { queue } = await open(1);
    const counts = await Promise.all(["a", "a", "b"].map((name) => queue.count(name, 60_000)));
    expect(counts.map(({ count }) => count)).toEqual([1, 2, 1]);
    expect(counts[1]?.remainingMs).toBeGreaterThan(50_000);
    await queue.count("short", 100);
    await expect.poll(async () => (await queue.count("short", 100)).count).toBe(1);
  });
});
