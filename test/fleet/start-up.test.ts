import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Midfill, startMidfill } from "../support/midfill.ts";
import { redisMissing, startRedis } from "../support/redis.ts";
import { scratchFile, scratchFolder } from "../support/scratch.ts";
import { tinyModel } from "../support/tiny-model.ts";

const whole = readFileSync(await tinyModel());

test.for([
  { file: "missing", path: () => join(scratchFolder(), "model.gguf"), cause: /no such|not exist|no file|no model/i },
  {
    file: "cut-off",
    path: () => scratchFile("model.gguf", whole.subarray(0, whole.length / 2)),
    cause: /cut.?off|cut short|incomplete/i,
  },
  {
    file: "too large",
    path: () => tinyModel({ contextTokens: 2 ** 18, width: 1024 }),
    flags: ["--slots", "128", "--context-size", `${2 ** 18}`],
    cause: /No room for 128 slots/,
  },
])("a worker with a $file model exits with one message that names the cause", async ({ path, flags = [], cause }) => {
  const worker = new Midfill(["worker", "--model", await path(), "--log-level", "error", ...flags]);
  expect(await worker.exited).toBe(1);
  expect(worker.stderr.trim().split("\n")).toEqual([expect.stringMatching(cause)]);
});

test("a worker finds fault with --redis-url before it looks at its model", async () => {
  const worker = new Midfill(["worker", "--model", join(scratchFolder(), "model.gguf"), "--redis-url", "localhost"]);
  expect([await worker.exited, worker.stderr]).toEqual([1, expect.stringContaining("--redis-url must be")]);
});

describe.skipIf(redisMissing)("a gateway", () => {
  test("loads neither the engine nor the worker", async () => {
    const redis = await startRedis();
    onTestFinished(redis.stop);
    const folder = scratchFolder();
    const gateway = await startMidfill("gateway", ["--redis-url", redis.url], { NODE_V8_COVERAGE: folder });
    await gateway.stop();
    const reports = readdirSync(folder).map((file) => JSON.parse(readFileSync(join(folder, file), "utf8")));
    const modules = reports.flatMap(({ result }) => result.map(({ url }) => url));
    expect(modules).toContainEqual(expect.stringMatching(/gateway\/complete\.ts$/));
    expect(modules.filter((path) => /node-llama-cpp|\/worker\/worker\.ts/.test(path))).toEqual([]);
  });
});
