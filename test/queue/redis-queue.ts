import { expect, onTestFinished } from "vitest";
import type { Deadlines } from "../../queue/admission.ts";
import { RedisConsumer } from "../../queue/redis/consumer.ts";
import { RedisDispatcher } from "../../queue/redis/dispatcher.ts";
import type { Dispatcher } from "../../queue/transport.ts";
import { type Puppet, quiet } from "./puppet.ts";

export const PATIENT: Deadlines = { maxWaitMs: 30_000, deadlineMs: 30_000 };

/** It closes when the test ends. */
export async function connectGateway(url: string, deadlines = PATIENT): Promise<RedisDispatcher> {
  const dispatcher = await RedisDispatcher.connect(url, quiet, deadlines);
  onTestFinished(() => dispatcher.close());
  return dispatcher;
}

/** Returns what drains it, which otherwise happens when the test ends. */
export async function connectWorker(url: string, puppet: Puppet): Promise<() => Promise<void>> {
  const consumer = await RedisConsumer.connect(url, puppet, quiet);
  let drained: Promise<void> | undefined;
  const drain = () => (drained ??= consumer.close());
  onTestFinished(async () => {
    for (const { finish } of puppet.jobs.values()) finish();
    await drain();
  });
  return drain;
}

export async function untilWorkers(dispatcher: Dispatcher, count: number): Promise<void> {
  await expect.poll(() => dispatcher.models().reduce((sum, { workers }) => sum + workers, 0)).toBe(count);
}
