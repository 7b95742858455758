import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { MAX_WAITING_JOBS } from "../../queue/admission.ts";
import { inProcessQueue } from "../../queue/in-process.ts";
import type { RunJob } from "../../queue/transport.ts";
import { ask, begin, instant, openGateway, statusOf } from "../access/gateway.ts";
import { jobOf, Puppet, submit, textEvent } from "../queue/puppet.ts";

test("a flood gets 429 beyond its share of the queue and 503 within it, each with Retry-After", async () => {
  const queue = inProcessQueue(new Puppet(1), { maxWaitMs: 50, deadlineMs: 60_000 });
  onTestFinished(submit(queue, jobOf("another key's")).hangUp);
  // All reach the queue together, or the first might expire and make room for the last.
  const arrivals: (() => void)[] = [];
  const allArrived = () =>
    new Promise<void>((go) => {
      if (arrivals.push(go) === MAX_WAITING_JOBS) for (const arrival of arrivals) arrival();
    });
  const url = await openGateway({}, { ...queue, run: (...job) => allArrived().then(() => queue.run(...job)) });
  const answers = await Promise.all(Array.from({ length: MAX_WAITING_JOBS }, () => ask(url)));
  const kinds = new Set(answers.map(({ status, headers }) => `${status} ${headers["retry-after"]}`));
  expect(kinds).toEqual(new Set(["429 1", "503 1"]));
});

test("a client that stops reading its stream is dropped, and others are served meanwhile", async () => {
  const chunk = "x".repeat(2 ** 16);
  const limitBytes = 2 ** 26;
  let sentBytes = 0;
  let stopped = false;
  const run: RunJob = async (job, emit, signal) => {
    if (job.task.kind !== "complete" || !job.task.stream) return instant.run(job, emit, signal);
    for (; !signal.aborted && sentBytes < limitBytes; sentBytes += chunk.length) await nextTurn(emit(textEvent(chunk)));
    stopped = true;
  };
  const url = await openGateway({}, inProcessQueue({ ...instant, run }));
  const unread = await begin(url, {}, { stream: true });
  expect(await statusOf(url)).toBe(200);
  await expect.poll(() => stopped).toBe(true);
  unread.destroy();
  expect(sentBytes).toBeLessThan(limitBytes);
});
