import { renameSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pino } from "pino";
import { describe, expect, onTestFinished, test } from "vitest";
import { checkExposure } from "../../gateway/access/exposure.ts";
import { parseAliases } from "../../gateway/routing/aliases.ts";
import { inProcessQueue } from "../../queue/in-process.ts";
import { RedisConsumer } from "../../queue/redis/consumer.ts";
import type { RunJob } from "../../queue/transport.ts";
import { CARD, quiet } from "../queue/puppet.ts";
import { connectGateway } from "../queue/redis-queue.ts";
import { redisMissing, startRedis } from "../support/redis.ts";
import { scratchFolder } from "../support/scratch.ts";
import { as, ask, instant, keysFileOf, openGateway, statusOf } from "./gateway.ts";

describe("a gateway with keys", () => {
  const secret = "secret of ada";

  test("takes a key from every header that plugins use, for one and the same owner", async () => {
    const owners = new Set<string>();
    const run: RunJob = (job, ...rest) => (owners.add(job.owner), instant.run(job, ...rest));
    const url = await openGateway(
      { keysFile: await keysFileOf({ name: "ada" }, { name: "bob" }) },
      inProcessQueue({ ...instant, run }),
    );
    const forms: Record<string, string>[] = [
      { authorization: `Bearer ${secret}` },
      { authorization: `bearer  ${secret}` },
      { authorization: secret },
      { authorization: `Basic ${btoa(`user:${secret}`)}` },
      { "x-api-key": secret, authorization: "Bearer undefined" },
      { "api-key": secret, authorization: "Bearer of a proxy" },
    ];
    for (const headers of forms) expect(await statusOf(url, headers)).toBe(200);
    expect(owners.size).toBe(1);
    await ask(url, as("bob"));
    expect(owners.size).toBe(2);
  });

  test("refuses a wrong key or none, except on its probes", async () => {
    const url = await openGateway({ keysFile: await keysFileOf({ name: "ada" }) });
    expect(await ask(url, as("eve"))).toMatchObject({ status: 401, body: expect.stringContaining("not valid") });
    expect(await ask(url, { authorization: "Bearer" })).toMatchObject({
      status: 401,
      body: expect.stringContaining("needed"),
    });
    const statuses = ["/v1/models", "/health", "/livez", "/readyz"].map(
      async (path) => (await fetch(url + path)).status,
    );
    expect(await Promise.all(statuses)).toEqual([401, 200, 200, 200]);
  });

  test("follows a Secret as Kubernetes swaps it, and keeps its keys while the file is unreadable", async () => {
    const mount = scratchFolder();
    const publish = (file: string) => {
      symlinkSync(dirname(file), join(mount, "..next"));
      renameSync(join(mount, "..next"), join(mount, "..data"));
    };
    publish(await keysFileOf({ name: "ada" }));
    const keysFile = join(mount, "keys.json");
    symlinkSync("..data/keys.json", keysFile);
    let logs = "";
    const url = await openGateway({ keysFile }, undefined, pino({}, { write: (line) => (logs += line) }));

    publish(await keysFileOf({ name: "bob" }));
    await expect.poll(() => statusOf(url, as("bob"))).toBe(200);
    expect(await statusOf(url, as("ada"))).toBe(401);

    writeFileSync(keysFile, '{"version": 1, "keys": [');
    await expect.poll(() => logs).toContain("keeping the keys");
    expect([await statusOf(url, as("bob")), await statusOf(url)]).toEqual([200, 401]);

    publish(await keysFileOf());
    await expect.poll(() => statusOf(url, as("bob"))).toBe(401);
    expect(await statusOf(url)).toBe(401);
  });

  test.skipIf(redisMissing)("holds a key to its limit across replicas", async () => {
    const redis = await startRedis();
    onTestFinished(redis.stop);
    const worker = await RedisConsumer.connect(redis.url, instant, quiet);
    onTestFinished(() => worker.close());
    const keysFile = await keysFileOf({ name: "ada", requestsPerMinute: 3 }, { name: "bob", requestsPerMinute: 3 });
    const replica = async () => openGateway({ keysFile }, await connectGateway(redis.url));
    const [first, second] = await Promise.all([replica(), replica()]);

    for (const url of [first, second, first]) expect(await statusOf(url, as("ada"))).toBe(200);
    const { status, headers } = await ask(second, as("ada"));
    expect(status).toBe(429);
    expect(Number(headers["retry-after"])).toBeGreaterThan(30);
    expect(await statusOf(second, as("bob"))).toBe(200);
    expect((await fetch(`${second}/v1/models`, { headers: as("ada") })).status).toBe(200);
  });

  test("keeps a person's key on one side of a split, and parts a shared key by address", async () => {
    const models = ["a", "b"].map((pool) => ({ card: { ...CARD, pool, name: pool }, workers: 1 }));
    const keysFile = await keysFileOf({ name: "ada" }, { name: "team", shared: true });
    const queue = { ...inProcessQueue(instant), models: () => models };
    const url = await openGateway({ keysFile, aliases: parseAliases("default=a,b") }, queue);
    const sidesOf = async (name: string) => {
      const asked = Array.from({ length: 16 }, (_, at) =>
        ask(url, { ...as(name), "x-forwarded-for": `192.0.2.${at}` }),
      );
      return new Set((await Promise.all(asked)).map(({ body }) => JSON.parse(body).model)).size;
    };
    expect([await sidesOf("ada"), await sidesOf("team")]).toEqual([1, 2]);
  });
});

describe("a gateway without keys", () => {
  test.for<[Record<string, string>, number]>([
    [{}, 200],
    [{ host: "localhost:8012", origin: "http://localhost:8012" }, 200],
    [{ host: "[::1]:8012" }, 200],
    [{ origin: "vscode-webview://panel" }, 200],
    [{ origin: "https://page.example" }, 403],
    [{ host: "localhost:8012", origin: "http://localhost:3000" }, 403],
    [{ origin: "null" }, 403],
    [{ host: "page.example:8012", origin: "http://page.example:8012" }, 403],
    [{ host: "127.0.0.1.page.example" }, 403],
  ])("answers %j with %i", async ([headers, status]) => {
    expect(await statusOf(await openGateway({}), headers)).toBe(status);
  });

  test("answers to any name once it is open, but still not to other sites' pages", async () => {
    const url = await openGateway({ access: "open" });
    expect(await statusOf(url, { host: "midfill.example" })).toBe(200);
    expect(await statusOf(url, { origin: "https://page.example" })).toBe(403);
  });

  test.for(["0.0.0.0", "::", "", "midfill.example"])("may not listen on '%s' unless it is open", async (host) => {
    await expect(checkExposure({ host })).rejects.toThrow(/no keys.*--access open/);
    await expect(checkExposure({ host, keysFile: await keysFileOf() })).rejects.toThrow(/no keys/);
    await checkExposure({ host, access: "open" });
    await checkExposure({ host, keysFile: await keysFileOf({ name: "ada" }) });
  });
});
