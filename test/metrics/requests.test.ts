import { mkdtempSync, rmSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { editKeys, hashOf } from "../../gateway/access/keys-file.ts";
import { type Midfill, startMidfill } from "../support/midfill.ts";
import { redisMissing, startRedis } from "../support/redis.ts";
import { tinyModel } from "../support/tiny-model.ts";
import { METRICS_FLAGS, metricsAddress, movedBy, scrape } from "./scrape.ts";

const SOURCE = "TRADE_SECRET";
const KEYS = { ada: "mf_of_ada", grace: "mf_of_grace", limited: "mf_of_limited" };

describe.skipIf(redisMissing)("a gateway and a worker", () => {
  let gateway: Midfill;
  let worker: Midfill;
  let redis: Awaited<ReturnType<typeof startRedis>>;
  let folder: string;

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "midfill-"));
    const keysFile = join(folder, "keys.json");
    await editKeys(keysFile, () =>
      Object.entries(KEYS).map(([name, secret]) => ({
        name,
        sha256: hashOf(secret),
        requestsPerMinute: name === "limited" ? 1 : undefined,
      })),
    );
    const model = await tinyModel();
    redis = await startRedis();
    const flags = ["--redis-url", redis.url, "--log-level", "debug", ...METRICS_FLAGS];
    [gateway, worker] = await Promise.all([
      startMidfill("gateway", [...flags, "--keys-file", keysFile, "--max-tokens", "4000"]),
      startMidfill("worker", [...flags, "--model", model, "--slots", "2"]),
    ]);
    await vi.waitUntil(async () => (await fetch(`${gateway.url}/health`)).ok, 20_000);
  });

  afterAll(async () => {
    await Promise.all([gateway, worker, redis.child].map((child) => child.stop("SIGKILL")));
    rmSync(folder, { recursive: true });
  });

  const post = (
    path: string,
    body: object | string,
    { key = KEYS.ada, headers = {}, signal = null as AbortSignal | null } = {},
  ) =>
    fetch(gateway.url + path, {
      method: "POST",
      headers: { Authorization: `Bearer ${key}`, ...headers },
      body: typeof body === "string" ? body : JSON.stringify(body),
      signal,
    });
  const cursor = (file: string, typed = "") => ({
    input_prefix: `${SOURCE} = "${file}"\n`.repeat(12),
    prompt: `x = ${typed}`,
    input_suffix: "\n",
    n_predict: 24,
    temperature: 0,
  });
  const infill = async (body: object, key?: string) =>
    (await (await post("/infill", body, { key })).json()) as {
      content: string;
      timings: { cache_n: number; prompt_n: number; predicted_n: number };
    };

  test("counters are at zero ahead of the first request, so that a rate sees it", async () => {
    const { select } = await scrape(gateway);
    expect(select("requests_total", { pool: "default", route: "/infill", outcome: "shed" })).toMatchObject([
      { value: 0 },
    ]);
    expect(select("suggestions_accepted_total", { pool: "default" })).toMatchObject([{ value: 0 }, { value: 0 }]);
  });

  test("an answer is counted once, with the tokens that its reply names and times that nest", async () => {
    const startMs = performance.now();
    const { result, moved } = await movedBy(gateway, () => infill(cursor("first")));
    expect(moved("requests_total")).toBe(1);
    expect(moved("requests_total", { pool: "default", route: "/infill", outcome: "answered" })).toBe(1);
    expect(moved("tokens_total", { type: "computed" })).toBe(result.timings.prompt_n);
    expect(moved("tokens_total", { type: "output" })).toBe(result.timings.predicted_n);
    expect(moved("keystrokes_total", { cache: "cold" })).toBe(1);

    const timers = ["queue_wait", "time_to_first_token", "request_duration"];
    expect(timers.map((name) => moved(`${name}_seconds_count`, { kind: "keystroke" }))).toEqual([1, 1, 1]);
    const seconds = [0, ...timers.map((name) => moved(`${name}_seconds_sum`)), (performance.now() - startMs) / 1000];
    expect([...new Set(seconds)].sort((a, b) => a - b)).toEqual(seconds);
  });

  test("the next keystroke in a file is warm, and its cached tokens are counted", async () => {
    await infill(cursor("warm"));
    const { result, moved } = await movedBy(gateway, () => infill(cursor("warm", "other(")));
    expect(result.timings.cache_n).toBeGreaterThan(result.timings.prompt_n);
    expect(moved("tokens_total", { type: "cached" })).toBe(result.timings.cache_n);
    expect([moved("keystrokes_total", { cache: "warm" }), moved("keystrokes_total", { cache: "cold" })]).toEqual([
      1, 0,
    ]);
  });

  test("a warm-up is no keystroke, and has no first token", async () => {
    const { moved } = await movedBy(gateway, () => infill({ ...cursor("warm-up"), n_predict: 0 }));
    expect(moved("request_duration_seconds_count", { kind: "warm_up" })).toBe(1);
    expect(moved("tokens_total", { type: "computed" })).toBeGreaterThan(0);
    expect([moved("keystrokes_total"), moved("time_to_first_token_seconds_count")]).toEqual([0, 0]);
  });

  test("a chat that no pool serves is refused under its own route", async () => {
    const chat = { messages: [{ role: "user", content: SOURCE }] };
    const { moved } = await movedBy(gateway, () => post("/chat/completions", chat));
    expect(moved("requests_total", { route: "/v1/chat/completions", outcome: "refused" })).toBe(1);
  });

  test("a stream that is hung up on holds a slot until then, and still has its first token timed", async () => {
    const hangUp = new AbortController();
    const { moved } = await movedBy(gateway, async () => {
      const reply = await post(
        "/completion",
        { prompt: SOURCE, n_predict: 4000, temperature: 0, stream: true },
        hangUp,
      );
      expect((await scrape(worker)).sum("worker_busy_slots")).toBe(1);
      // Only now, since a reply that is collected as garbage hangs up.
      expect(reply.status).toBe(200);
      hangUp.abort();
    });
    expect(moved("requests_total", { route: "/completion", outcome: "hung_up" })).toBe(1);
    expect(moved("time_to_first_token_seconds_count", { kind: "generation" })).toBe(1);
    expect(moved("request_duration_seconds_count")).toBe(0);
    await expect.poll(async () => (await scrape(worker)).sum("worker_busy_slots")).toBe(0);
  });

  test("typing along a suggestion accepts it once, and makes no new one", async () => {
    const { moved } = await movedBy(
      gateway,
      async () => {
        const { content } = await infill(cursor("typed"));
        for (const length of [1, 2, 3]) await infill(cursor("typed", content.slice(0, length)));
      },
      4,
    );
    expect(moved("suggestions_total")).toBe(1);
    expect(moved("suggestions_accepted_total")).toBe(1);
    expect(moved("suggestions_accepted_total", { pool: "default", via: "typed" })).toBe(1);
  });

  test("asking again at the same place is neither a new suggestion nor another acceptance", async () => {
    const { moved } = await movedBy(
      gateway,
      async () => {
        const { content } = await infill(cursor("typed again"));
        for (const length of [0, 1, 1, 0]) await infill(cursor("typed again", content.slice(0, length)));
      },
      5,
    );
    expect([moved("suggestions_total"), moved("suggestions_accepted_total")]).toEqual([1, 1]);
  });

  test("of Tabby's events, only a selection accepts a suggestion", async () => {
    const { moved } = await movedBy(gateway, async () => {
      const reply = await post("/v1/completions", { segments: { prefix: `${SOURCE} = ` } });
      const { id } = (await reply.json()) as { id: string };
      for (const type of ["view", "select", "dismiss"]) {
        expect((await post("/v1/events", { type, completion_id: id, choice_index: 0 })).status).toBe(200);
      }
      await post("/v1/events", { type: "select", completion_id: id, choice_index: 0 }, { key: "wrong" });
    });
    expect(moved("suggestions_total")).toBe(1);
    expect(moved("suggestions_accepted_total")).toBe(1);
    expect(moved("suggestions_accepted_total", { pool: "default", via: "selected" })).toBe(1);
  });

  test("usage goes to the name of the key", async () => {
    const { result, moved } = await movedBy(gateway, () => infill(cursor("grace's"), KEYS.grace));
    expect([moved("key_requests_total", { key: "grace" }), moved("key_requests_total")]).toEqual([1, 1]);
    expect(moved("key_tokens_total", { key: "grace", type: "output" })).toBe(result.timings.predicted_n);
    expect(moved("key_tokens_total", { key: "grace" })).toBe(moved("tokens_total"));
  });

  test("a wrong key, a key over its limit and a bad body are refused, not shed", async () => {
    await infill(cursor("limited"), KEYS.limited);
    const { result, moved } = await movedBy(
      gateway,
      () =>
        Promise.all([
          post("/infill", cursor("a"), { key: "wrong" }),
          post("/infill", cursor("b"), { key: KEYS.limited }),
          post("/infill", `{"prompt": ${SOURCE}`),
          post("/completion", { prompt: `${SOURCE}\n`.repeat(9000) }),
        ]),
      4,
    );
    expect(result.map(({ status }) => status)).toEqual([401, 429, 400, 400]);
    expect([moved("requests_total", { outcome: "refused" }), moved("requests_total")]).toEqual([4, 4]);
    expect(["", "limited", "ada"].map((key) => moved("key_requests_total", { key }))).toEqual([1, 1, 2]);
  });

  test("nothing that a client chooses makes a new series", async () => {
    const askAs = (name: string) =>
      Promise.all([
        post(`/v1/completions?${name}`, { model: name, prompt: name, max_tokens: 1 }),
        post("/infill", cursor(name), { key: name }),
        post("/infill", { [name]: name, n_predict: name }),
        post(`/${name}`, {}),
        post("/v1/events", { type: name, completion_id: name, choice_index: 0 }),
      ]);
    const series = async () => (await scrape(gateway)).samples.map(({ name, labels }) => ({ name, labels }));
    await askAs("first");
    const before = await series();
    for (const name of ["second", "third", SOURCE]) await askAs(name);
    expect(await series()).toEqual(before);
  });

  test("the pool's gauges agree with its worker", async () => {
    const [ofPool, ofWorker] = await Promise.all([scrape(gateway), scrape(worker)]);
    expect(["pool_workers", "pool_slots", "gateway_connected"].map((name) => ofPool.sum(name))).toEqual([1, 2, 1]);
    expect(ofPool.sum("pool_worker_warmth", { pool: "default", worker: hostname() })).toBeGreaterThan(0);
    expect(ofWorker.sum("worker_slots", { pool: "default" })).toBe(2);
    expect(ofWorker.select("worker_info")).toMatchObject([
      { labels: { device: expect.stringMatching(/\w/) }, value: 1 },
    ]);
    for (const file of ["one", "two", "three"])
      await infill({ ...cursor(file), input_prefix: `${file} = 1\n`.repeat(99) });
    expect((await scrape(worker)).sum("worker_parked_bytes") > 0).toBe(process.platform === "linux");
  });

  test.each([
    ["a new id", {}, /^[\da-f-]{36}$/],
    ["the ingress's id", { "X-Request-Id": "from-the-ingress" }, /^from-the-ingress$/],
    ["a new id, in place of one that is none", { "X-Request-Id": `"${SOURCE}" = 1` }, /^[\da-f-]{36}$/],
  ])("the reply, the gateway's log and the worker's log share %s", async (_, headers, shape) => {
    const requestId = (await post("/infill", cursor("logged"), { headers })).headers.get("x-request-id");
    expect(requestId).toMatch(shape);
    const linesOf = (midfill: Midfill) => () => midfill.logs().filter((line) => line.requestId === requestId);
    await expect
      .poll(linesOf(gateway))
      .toMatchObject([{ msg: "request", route: "/infill", pool: "default", key: "ada", outcome: "answered" }]);
    await expect.poll(linesOf(worker)).toMatchObject([{ msg: "job", outcome: "answered" }]);
  });

  test("no source text, suggestion or key is in the metrics or the logs", async () => {
    const { content } = await infill(cursor("private"));
    await post("/infill", { ...cursor("private"), n_predict: SOURCE });
    await post("/infill", `{"prompt": ${SOURCE}`);
    const metrics = await Promise.all([gateway, worker].map(async (midfill) => (await scrape(midfill)).text));
    const everything = [...metrics, ...[gateway, worker].map(({ stdout, stderr }) => stdout + stderr)].join();
    expect(everything).toContain('"outcome":"refused"');
    for (const text of [SOURCE, JSON.stringify(content).slice(1, -1), ...Object.values(KEYS)]) {
      expect(everything).not.toContain(text);
    }
  });

  test("the public port has no metrics, and the metrics port has only them and the probes", async () => {
    const statusOf = async (url: string) => (await fetch(url, { headers: { "X-Api-Key": KEYS.ada } })).status;
    expect(await statusOf(`${gateway.url}/metrics`)).toBe(404);
    for (const midfill of [gateway, worker]) {
      const address = await metricsAddress(midfill);
      const statuses = ["metrics", "livez", "readyz", "v1/models"].map((path) => statusOf(`http://${address}/${path}`));
      expect(await Promise.all(statuses)).toEqual([200, 200, 200, 404]);
    }
  });

  test("a metrics port that is taken is named", async () => {
    const [, port = ""] = (await metricsAddress(worker)).split(":");
    await expect(startMidfill("gateway", ["--redis-url", redis.url, "--metrics-port", port])).rejects.toThrow(
      "Choose another --metrics-port",
    );
  });
});
