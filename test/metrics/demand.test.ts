import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { demandOf } from "../../gateway/metrics/demand.ts";
import { REPOSITORY } from "../support/cache.ts";
import { Child } from "../support/child.ts";
import { type Midfill, startMidfill } from "../support/midfill.ts";
import { redisMissing, startRedis } from "../support/redis.ts";
import { tinyModel } from "../support/tiny-model.ts";
import { METRICS_FLAGS, metricsAddress, movedBy, scrape } from "./scrape.ts";

test.each([
  ["zero when nobody has asked", { busySlots: 0, served: 0, shed: 0 }, 0],
  ["the busy slots, in workers", { busySlots: 6, served: 300, shed: 0 }, 1.5],
  ["twice as much when half is shed", { busySlots: 4, served: 200, shed: 200 }, 2],
  ["above zero for one request that no worker saw", { busySlots: 0, served: 0, shed: 1 }, 0.0125],
  ["above zero for requests too quick to be seen in a slot", { busySlots: 0, served: 8, shed: 0 }, 0.001],
  ["not inflated by a long answer that holds the slots", { busySlots: 4, served: 1, shed: 10 }, 1.5],
])("demand is %s", (_, load, workers) => {
  expect(demandOf({ seconds: 10, ...load }, 4)).toBeCloseTo(workers, 6);
});

// The tests follow one fleet, from no worker to overload to the loss of Redis.
describe.skipIf(redisMissing)("two gateways", () => {
  let asked: Midfill;
  let other: Midfill;
  let redis: Awaited<ReturnType<typeof startRedis>>;

  beforeAll(async () => {
    redis = await startRedis();
    const flags = ["--redis-url", redis.url, ...METRICS_FLAGS, "--max-tokens", "4000", "--aliases", "spare=asleep"];
    const start = () => startMidfill("gateway", [...flags, "--max-wait-ms", "300"]);
    [asked, other] = await Promise.all([start(), start()]);
  });

  afterAll(() => Promise.all([asked, other, redis.child].map((child) => child.stop("SIGKILL"))));

  const ask = (body: object, key = "", signal?: AbortSignal) =>
    fetch(`${asked.url}/completion`, {
      method: "POST",
      headers: { "X-Api-Key": key },
      body: JSON.stringify({ prompt: key || "x", temperature: 0, n_predict: 4, ...body }),
      signal,
    });
  const gauge = async (gateway: Midfill, name: string, pool = "default") =>
    (await scrape(gateway)).select(`pool_${name}`, { pool })[0]?.value;

  test("pools that no worker has ever served are reported, with no demand", async () => {
    for (const pool of ["default", "asleep"]) {
      expect([await gauge(asked, "demand", pool), await gauge(asked, "workers", pool)]).toEqual([0, 0]);
    }
  });

  test("a request to a pool at zero gets 503 without queueing, and wakes that pool alone at every gateway", async () => {
    const { result, moved } = await movedBy(asked, () => ask({ model: "spare" }));
    expect([result.status, result.headers.get("retry-after")]).toEqual([503, "1"]);
    expect(await result.text()).toContain("No worker is serving");
    expect(moved("requests_total", { pool: "asleep", outcome: "shed" })).toBe(1);
    for (const gateway of [asked, other]) {
      await expect.poll(() => gauge(gateway, "demand", "asleep")).toBeGreaterThan(0);
      expect(await gauge(gateway, "demand")).toBe(0);
    }
  });

  test("requests that expire in the queue raise demand beyond the workers, at both gateways alike", async () => {
    const command = ["--import", "tsx", join(REPOSITORY, "test/fleet/rigged-worker.ts"), "worker"];
    const flags = ["--redis-url", redis.url, "--model", await tinyModel(), "--slots", "1"];
    const worker = new Child(process.execPath, [...command, ...flags], { cwd: REPOSITORY });
    const hangUp = new AbortController();
    onTestFinished(async () => {
      hangUp.abort();
      await worker.stop("SIGKILL");
    });
    await worker.waitFor(/worker ready/);
    await expect.poll(() => gauge(asked, "workers")).toBe(1);

    // One slot has four places, and these hold them all.
    for (const key of ["a", "b", "c", "d"])
      void ask({ n_predict: 4000, stop: ["holder"] }, key, hangUp.signal).catch(() => {});
    await worker.waitFor(/(started holder\n){4}/);
    await expect.poll(() => gauge(other, "busy_slots")).toBeGreaterThan(0.3);
    await expect.poll(() => gauge(other, "queue_depth")).toBeGreaterThan(1);
    expect(await gauge(other, "demand")).toBeLessThanOrEqual(1.01);

    const shed = async () => (await scrape(asked)).sum("requests_total", { pool: "default", outcome: "shed" });
    const errors: string[] = [];
    const askLate = async (_: unknown, index: number) => {
      const response = await ask({}, `late-${index}`);
      const reply = await response.text();
      if (!response.ok) errors.push(reply);
    };
    while ((await gauge(other, "demand")) < 3) await Promise.all(Array.from({ length: 20 }, askLate));
    expect(errors).toContainEqual(expect.stringContaining("Every worker stayed busy"));
    await expect.poll(shed).toBe(errors.length);
    expect(asked.logs()).toContainEqual(expect.objectContaining({ level: "warn", outcome: "shed", pool: "default" }));

    const disagreement = async () => {
      const [here, there] = await Promise.all([gauge(asked, "demand"), gauge(other, "demand")]);
      return Math.abs(here - there) / there;
    };
    await expect.poll(disagreement).toBeLessThan(0.15);
    expect((await scrape(other)).sum("requests_total")).toBe(0);
  });

  test("a pool whose worker has gone keeps its series, and the worker's own goes", async () => {
    await expect.poll(() => gauge(other, "workers")).toBe(0);
    expect((await scrape(other)).select("pool_worker_warmth")).toEqual([]);
  });

  test("without Redis a gateway reports no demand at all, rather than none", async () => {
    await redis.stop();
    await expect.poll(async () => (await scrape(asked)).select("gateway_connected")).toMatchObject([{ value: 0 }]);
    expect((await scrape(asked)).select("pool_demand")).toEqual([]);
    expect((await fetch(`http://${await metricsAddress(asked)}/readyz`)).status).toBe(503);

    redis = await startRedis({ port: redis.port });
    await expect.poll(() => gauge(asked, "workers")).toBe(0);
  });
});
