import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { Redis } from "ioredis";
import { describe, expect, onTestFinished, test } from "vitest";
import { parseRedisUrl } from "../../queue/redis/address.ts";
import type { Dispatcher } from "../../queue/transport.ts";
import { Child } from "../support/child.ts";
import { freePort } from "../support/free-port.ts";
import { startMidfill } from "../support/midfill.ts";
import { findProgram } from "../support/program.ts";
import { redisMissing, startRedis } from "../support/redis.ts";
import { scratchFile, scratchFolder } from "../support/scratch.ts";
import { tinyModel } from "../support/tiny-model.ts";
import { jobOf, Puppet, submit } from "./puppet.ts";
import { connectGateway, connectWorker, untilWorkers } from "./redis-queue.ts";

const PASSWORD = "p@ss/word";
const LOGIN = `:${encodeURIComponent(PASSWORD)}@`;
const valkey = await findProgram("valkey-server");

async function server(...options: Parameters<typeof startRedis>) {
  const started = await startRedis(...options);
  onTestFinished(started.stop);
  return started;
}

async function connect(url: string) {
  const [gateway, worker] = [await connectGateway(url), new Puppet(1)];
  await connectWorker(url, worker);
  return { gateway, worker };
}

async function runJob({ gateway, worker }: { gateway: Dispatcher; worker: Puppet }, name: string) {
  await untilWorkers(gateway, 1);
  const { ending } = submit(gateway, jobOf(name));
  (await worker.holding(name)).finish();
  return ending;
}

describe.skipIf(redisMissing)("the queue's server", () => {
  test("may have a password, and a wrong one is named as the cause but not shown", async () => {
    const { port } = await server({ flags: ["--requirepass", PASSWORD] });
    expect(await runJob(await connect(`redis://${LOGIN}127.0.0.1:${port}`), "job")).toBe("done");
    const refusal = String(await connectGateway(`redis://:hunter2@127.0.0.1:${port}`).catch((error) => error));
    expect(refusal).toMatch(/Cannot use Redis at 127.0.0.1:\d+: WRONGPASS/);
    expect(refusal).not.toContain("hunter2");
  });

  test("may use TLS, and its certificate is checked", async () => {
    const folder = scratchFolder();
    const [key, certificate] = [join(folder, "key.pem"), join(folder, "certificate.pem")];
    const request =
      "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=redis -addext subjectAltName=IP:127.0.0.1";
    await promisify(execFile)("openssl", [...request.split(" "), "-keyout", key, "-out", certificate]);
    const port = await freePort();
    const tls = ["--tls-port", `${port}`, "--tls-key-file", key, "--tls-cert-file", certificate];
    await server({ flags: ["--port", "0", "--tls-auth-clients", "no", ...tls] });
    const url = `rediss://127.0.0.1:${port}`;
    await expect(connectGateway(url)).rejects.toThrow(/self.signed certificate/);

    const env = { MIDFILL_REDIS_URL: url, NODE_EXTRA_CA_CERTS: certificate };
    const worker = await startMidfill("worker", ["--model", await tinyModel()], env);
    onTestFinished(() => worker.stop());
    const gateway = await startMidfill("gateway", [], env);
    onTestFinished(() => gateway.stop());
    const response = await fetch(`${gateway.url}/completion`, { method: "POST", body: '{"prompt":"x","n_predict":4}' });
    expect(await response.json()).toMatchObject({ tokens_predicted: 4 });
  });

  test("may be found through Sentinel, also after a failover", async () => {
    const secured = ["--requirepass", PASSWORD, "--masterauth", PASSWORD, "--repl-diskless-sync-delay", "0"];
    const first = await server({ flags: secured });
    const second = await server({
      flags: [...secured, "--replicaof", "127.0.0.1", `${first.port}`, "--dir", scratchFolder()],
    });
    await second.child.waitFor(/Finished with success/);
    const settings = [
      "requirepass watcher",
      `sentinel monitor main 127.0.0.1 ${first.port} 1`,
      `sentinel auth-pass main ${PASSWORD}`,
    ];
    const port = await freePort();
    const file = scratchFile("sentinel.conf", ["bind 127.0.0.1", `port ${port}`, ...settings].join("\n"));
    const sentinel = new Child(first.child.process.spawnfile, [file, "--sentinel"]);
    onTestFinished(() => sentinel.stop());
    await sentinel.waitFor(/\+slave/);
    const fleet = await connect(`redis+sentinel://${LOGIN}127.0.0.1:${port}/main/2?sentinelPassword=watcher`);
    expect(await runJob(fleet, "before")).toBe("done");

    const operator = new Redis({ host: "127.0.0.1", port, password: "watcher" });
    onTestFinished(() => operator.disconnect());
    await expect.poll(() => operator.call("sentinel", "failover", "main")).toBe("OK");
    // Clients hang up when they hear this, even on the new master.
    await sentinel.waitFor(/\+switch-master/);
    await first.stop();
    await expect.poll(() => fleet.gateway.workers()[0]?.outages).toBeGreaterThan(0);
    expect(await runJob(fleet, "after")).toBe("done");
  });

  test.skipIf(valkey.missing)("may be Valkey", async () => {
    expect(await runJob(await connect((await server({ program: valkey.path() })).url), "job")).toBe("done");
  });
});

describe("a Redis URL", () => {
  test("may name a user, an IPv6 address and a database", () => {
    const { options } = parseRedisUrl("rediss://ada:a%40b@[::1]/3");
    expect(options).toEqual({ host: "::1", port: 6379, username: "ada", password: "a@b", db: 3, tls: {} });
  });

  test("may name several sentinels", () => {
    const sentinels = [
      { host: "a", port: 1 },
      { host: "b", port: 26_379 },
    ];
    expect(parseRedisUrl("redis+sentinel://a:1,b/main").options).toMatchObject({ sentinels, name: "main", db: 0 });
  });

  test.for([
    "http://:hunter2@host",
    "redis://:hunter2@a,b",
    "redis://:hunter2@host/main",
    "redis+sentinel://:hunter2@a",
    "redis://:hunter2%@a",
  ])("is refused without its password being shown: %s", (url) =>
    expect(() => parseRedisUrl(url)).toThrow(/^--redis-url must be(?!.*hunter2)/),
  );
});
