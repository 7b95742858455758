import { parse } from "node:path";
import { Redis } from "ioredis";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import type { Midfill } from "../support/midfill.ts";
import { redisMissing, startRedis } from "../support/redis.ts";
import { tinyModel } from "../support/tiny-model.ts";
import { type Answer, complete, Fleet, post, SECRET } from "./fleet.ts";

/** The bounds that the manual states hold on an idle machine. Tests share theirs. */
const SLACK = 3;
const ENDLESS = 3_000;

async function within<Result>(boundMs: number, what: string, action: () => Promise<Result>): Promise<Result> {
  const startMs = performance.now();
  const result = await action();
  const elapsedMs = Math.round(performance.now() - startMs);
  console.log(`${what}: ${elapsedMs} ms`);
  expect(elapsedMs).toBeLessThan(boundMs * SLACK);
  return result;
}

/** Keeps twelve editors typing from before `fault` until after it. */
async function underLoad<Result>(send: (editor: number) => Promise<Result>, fault: () => Promise<unknown>) {
  const answers: Result[] = [];
  const typing = new AbortController();
  const editors = Array.from({ length: 12 }, async (_, editor) => {
    while (!typing.signal.aborted) answers.push(await send(editor));
  });
  const someMore = (count = answers.length) => expect.poll(() => answers.length).toBeGreaterThan(count + 24);
  const script = someMore()
    .then(fault)
    .then(() => someMore());
  await Promise.all([script.finally(() => typing.abort()), ...editors]);
  return answers;
}

const keystroke = (gateway: Midfill, editor: number) =>
  complete(gateway, { tag: "load", editor: `editor ${editor}`, tokens: 8 });
const failures = (answers: Answer[]) => answers.filter(({ status }) => status !== 200);

describe.skipIf(redisMissing)("a fleet", () => {
  let fleet: Fleet;
  beforeAll(async () => void (fleet = new Fleet(await startRedis())));
  afterAll(() => fleet.stop());

  test.for(["freeze", "kill"])(
    "moves unanswered requests, and ends begun streams, after a worker's %s",
    async (fault) => {
      const [gateway] = await fleet.atLeast({ workers: 2, gateways: 1 });
      const editor = `${fault} editor`;
      const { content } = await complete(gateway, { tag: "reference", editor });
      const stream = await post(gateway, { tag: `${fault} stream`, editor, tokens: ENDLESS, stream: true });
      const victim = await fleet.holderOf(`${fault} stream`);
      onTestFinished(() => void victim.process.kill("SIGCONT"));

      const tag = `${fault}@${victim.process.pid}`;
      const moved = await within(2_000, `answer after a ${fault}`, () => complete(gateway, { tag, editor }));
      expect(moved).toMatchObject({ status: 200, content });
      expect(fleet.printers(`started ${tag}`)).toHaveLength(2);
      expect((await stream.text()).trim().split("\n\n").at(-1)).toMatch(/^data: \{"error".*worker.*went away/);
      expect(fleet.printers(`started ${fault} stream`)).toHaveLength(1);
    },
  );

  test("keeps no source text in Redis, not even in passing, and retries a job that kills its worker once", async () => {
    const [gateway] = await fleet.atLeast({ workers: 3, gateways: 1 });
    const client = new Redis(fleet.redis.url);
    const monitor = await client.monitor();
    onTestFinished(() => [client, monitor].forEach((connection) => connection.disconnect()));
    // All that Redis stores, logs or replicates has come in as the argument of a command.
    let traffic = "";
    monitor.on("monitor", (_time, command: string[]) => (traffic += command.join(" ")));

    expect((await complete(gateway, { tag: "innocent" })).status).toBe(200);
    expect(await complete(gateway, { tag: "kill@any" })).toMatchObject({ status: 503, retryAfter: "1" });
    expect(fleet.printers("started kill@any")).toHaveLength(2);
    expect((await complete(gateway, { tag: "survivor" })).status).toBe(200);

    await expect.poll(async () => (await client.keys("*:worker-*:meta")).length).toBe(1);
    expect(await client.keys("*:????????-????-????-????-????????????")).toEqual([]);
    expect(traffic).toContain("inbox:");
    for (const text of [SECRET, "innocent", "promptTokens"]) expect(traffic).not.toContain(text);
  });

  test("loses a worker whose step hangs, and answers from another", async () => {
    const [gateway] = await fleet.atLeast({ workers: 2, gateways: 1 });
    await complete(gateway, { tag: "before the hang", editor: "hang" });
    const victim = await fleet.holderOf("before the hang");
    expect((await complete(gateway, { tag: `hang@${victim.process.pid}`, editor: "hang" })).status).toBe(200);
    expect(await victim.exited).not.toBe(0);
    expect(victim.stderr).toMatch(/"fatal".*A step has hung/);
  });

  test("loses a worker whose steps keep failing", async () => {
    const [gateway] = await fleet.atLeast({ workers: 1, gateways: 1 });
    const [victim] = fleet.workers;
    const tag = `fail@${victim?.process.pid}`;
    expect((await complete(gateway, { tag })).status).toBe(500);
    await expect.poll(async () => (await complete(gateway, { tag })).error).toMatch(/No worker is serving/);
    expect(await victim?.exited).not.toBe(0);
    expect(victim?.stderr).toMatch(/"fatal".*failed in a row: the device is lost/);
    const statuses = ["/health", "/livez", "/readyz"].map(async (path) => (await fetch(gateway.url + path)).status);
    expect(await Promise.all(statuses)).toEqual([503, 200, 200]);
  });

  test("fails no request when a worker gets SIGTERM under load", async () => {
    const gateways = await fleet.atLeast({ workers: 2, gateways: 2 });
    const stopWorker = async () => expect(await fleet.workers[0]?.stop()).toBe(0);
    expect(
      failures(await underLoad((editor) => keystroke(gateways[editor % 2] as Midfill, editor), stopWorker)),
    ).toEqual([]);
  });

  test("fails no request when a gateway gets SIGTERM under load", async () => {
    const [leaving, staying] = await fleet.atLeast({ workers: 1, gateways: 2 });
    let inRotation = leaving;
    const stopGateway = async () => {
      const stream = await post(leaving, { tag: "outlasts", tokens: 150, stream: true });
      const exited = leaving.stop();
      await expect.poll(async () => (await fetch(`${leaving.url}/readyz`)).status).toBe(503);
      inRotation = staying;
      expect(await stream.text()).toContain('"stop":true');
      expect(await exited).toBe(0);
    };
    expect(failures(await underLoad((editor) => keystroke(inRotation, editor), stopGateway))).toEqual([]);
  });

  test.for(["SIGSTOP", "SIGKILL"] as const)("stops the jobs of a gateway after a %s", async (signal) => {
    const [gateway] = await fleet.atLeast({ workers: 1, gateways: 1 });
    onTestFinished(() => void gateway.process.kill("SIGCONT"));
    const client = new AbortController();
    onTestFinished(() => client.abort());
    post(gateway, { tag: signal, tokens: ENDLESS, signal: client.signal }).catch(() => {});
    const worker = await fleet.holderOf(signal);
    gateway.process.kill(signal);
    await within(2_000, `job stopped after a gateway's ${signal}`, () =>
      worker.waitFor(new RegExp(`stopped ${signal}`)),
    );
    expect(fleet.printers(`ended ${signal}`)).toEqual([]);
    if (signal === "SIGKILL") return;
    gateway.process.kill("SIGCONT");
    await expect.poll(() => fleet.printers(`started ${signal}`), { message: "retried on waking" }).toHaveLength(2);
  });

  test.for(["freeze", "restart"])(
    "answers 503 during a %s of Redis, then serves again and runs no stale job",
    async (fault) => {
      const [gateway] = await fleet.atLeast({ workers: 1, gateways: 1 });
      const { child } = fleet.redis;
      const running = complete(gateway, { tag: `across a ${fault}`, tokens: ENDLESS });
      const worker = await fleet.holderOf(`across a ${fault}`);
      if (fault === "freeze") child.process.kill("SIGSTOP");
      else await child.stop("SIGKILL");

      const refused = { status: 503, retryAfter: "1", error: "The gateway cannot reach Redis" };
      const answers = () => Promise.all([running, complete(gateway, { tag: `stale ${fault}` })]);
      expect(await within(1_000, `503 after a ${fault} of Redis`, answers)).toMatchObject([refused, refused]);
      expect((await fetch(`${gateway.url}/readyz`)).status).toBe(503);
      await worker.waitFor(new RegExp(`stopped across a ${fault}`));

      if (fault === "freeze") child.process.kill("SIGCONT");
      else await fleet.restartRedis();
      await within(2_000, `service after a ${fault} of Redis`, () => fleet.untilServing(gateway));
      expect(fleet.printers(`started stale ${fault}`)).toEqual([]);
    },
  );

  test("changes a pool's model under load, with no failure and no prompt for the wrong model", async () => {
    const [gateway] = await fleet.atLeast({ workers: 1, gateways: 1 });
    const old = fleet.workers;
    const fillIn = async (editor: number) => {
      const fields = { n_predict: 8, response_fields: ["model", "prompt"] };
      const body = JSON.stringify({ input_prefix: `x${Math.random()}`, input_suffix: "", ...fields });
      const headers = { "x-api-key": `editor ${editor}` };
      const response = await fetch(`${gateway.url}/infill`, { method: "POST", headers, body });
      const { model, prompt = "", error } = await response.json();
      return `${response.status} ${model ?? error.message} ${/<\|?fim_prefix\|?>/.exec(prompt)?.[0]}`;
    };
    // Another family, whose markers the first model does not have.
    const other = { markers: "codeqwen", seed: 2 } as const;
    const answers = await underLoad(fillIn, async () => {
      await fleet.startWorker(other);
      await Promise.all(old.map((worker) => worker.stop()));
    });
    const [before, after] = await Promise.all([{}, other].map(async (model) => parse(await tinyModel(model)).name));
    expect(new Set(answers)).toEqual(new Set([`200 ${before} <|fim_prefix|>`, `200 ${after} <fim_prefix>`]));
  });

  test("has logged no source text through any of this, even at the debug level", async () => {
    const [gateway] = await fleet.atLeast({ workers: 1, gateways: 1 });
    const malformed = await fetch(`${gateway.url}/completion`, { method: "POST", body: `{"prompt": ${SECRET}}` });
    expect(await malformed.text()).not.toContain(SECRET);
    expect(fleet.logs).not.toContain(SECRET);
  });
});
