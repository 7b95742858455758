import { beforeAll, describe, expect, test } from "vitest";
import { startMidfill } from "../support/midfill.ts";
import { redisMissing, startRedis } from "../support/redis.ts";
import { clientOf } from "./server.ts";

describe.skipIf(redisMissing)("a gateway that no worker has joined", () => {
  let send: ReturnType<typeof clientOf>["send"];
  beforeAll(async () => {
    const redis = await startRedis();
    const gateway = await startMidfill("gateway", ["--redis-url", redis.url]);
    ({ send } = clientOf(gateway.url));
    return async () => {
      await gateway.stop();
      await redis.stop();
    };
  });

  const name = expect.stringMatching(/./);
  test.each([
    ["/v1/models", undefined, { data: [{ id: name }] }],
    ["/props", undefined, { total_slots: 0 }],
    ["/api/tags", undefined, { models: [{ name }] }],
    ["/api/version", undefined, { version: name }],
    ["/api/show", { name: "any" }, { template: expect.stringContaining(".Suffix") }],
    ["/v1/health", undefined, { model: name, version: { git_describe: name } }],
    ["/v1beta/server_setting", undefined, { disable_client_side_telemetry: true }],
  ])("answers the probe %s, so that the plugin stays on", async (path, body, json) => {
    expect(await send(path, body)).toMatchObject({ status: 200, json });
  });

  test("says that Ollama is running", async () => {
    expect((await send("/")).raw).toBe("Ollama is running");
  });

  test("is not healthy", async () => {
    const { status, headers } = await send("/health");
    expect(status).toBe(503);
    expect(headers.get("retry-after")).toMatch(/^\d+$/);
  });

  test("refuses bad input by itself", async () => {
    expect((await send("/infill", { input_prefix: 1 })).status).toBe(400);
  });
});
