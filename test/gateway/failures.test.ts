import { describe, expect, test } from "vitest";
import { inProcessQueue } from "../../queue/in-process.ts";
import { JobError } from "../../queue/job.ts";
import { Interrupted, type RunJob } from "../../queue/transport.ts";
import { as, instant, keysFileOf, openGateway } from "../access/gateway.ts";
import { textEvent } from "../queue/puppet.ts";
import { clientOf } from "./server.ts";

const clientWith = async (run: RunJob) => clientOf(await openGateway({}, inProcessQueue({ ...instant, run })));

type Shape = (status: number, code: string, message: unknown) => object;

describe.each<[string, Shape]>([
  ["/completion", (code, _, message) => ({ error: { code, message } })],
  ["/v1/completions", (_, code, message) => ({ error: { code, message } })],
  ["/v1/fim/completions", (_, code, message) => ({ object: "error", code, message })],
  ["/api/generate", (_status, _code, message) => ({ error: message })],
])("%s words in its own shape", (path, shape) => {
  const body = { prompt: "x", stream: true };

  test("a missing key, and a key over its limit", async () => {
    const { send } = clientOf(await openGateway({ keysFile: await keysFileOf({ name: "ada", requestsPerMinute: 1 }) }));
    const unauthorized = shape(401, "unauthorized", expect.stringContaining("key is needed"));
    expect(await send(path, body)).toMatchObject({ status: 401, json: unauthorized });
    await send(path, body, as("ada"));
    const limited = shape(429, "rate_limited", expect.stringContaining("limited to 1"));
    expect(await send(path, body, as("ada"))).toMatchObject({ status: 429, json: limited });
  });

  test("a failure in the middle of a stream, as its last message", async () => {
    const { send } = await clientWith(async (_job, emit) => {
      emit(textEvent("begun"));
      throw new JobError("failed", "It broke");
    });
    const reply = await send(path, body);
    expect(reply).toMatchObject({ status: 200, text: "begun", json: shape(500, "failed", "It broke") });
    expect(reply.raw).not.toContain("[DONE]");
  });
});

test("/tokenize is tried again when its worker goes away", async () => {
  let attempts = 0;
  const { send } = await clientWith(async (_job, emit) => {
    if (attempts++ === 0) throw new Interrupted(true);
    emit({ type: "tokens", pieces: [{ id: 7, bytes: [] }] });
  });
  expect((await send("/tokenize", { content: "x" })).json).toEqual({ tokens: [7] });
});
