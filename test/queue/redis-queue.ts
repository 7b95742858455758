import { expect, onTestFinished } from "vitest";
import { RedisConsumer } from "../../queue/redis/consumer.ts";
import { RedisDispatcher, type Waits } from "../../queue/redis/dispatcher.ts";
import type { Dispatcher } from "../../queue/transport.ts";
import { type Puppet, quiet } from "./puppet.ts";

export const PATIENT: Waits = { maxWaitMs: 30_000, deadlineMs: 30_000 };
/** A job stays with its warm worker, however long a busy machine holds that up. */
export const LOYAL: Waits = { ...PATIENT, warmWaitMs: 30_000 };

/** It closes when the test ends. */
export async function connectGateway(url: string, waits = PATIENT): Promise<RedisDispatcher> {
  const dispatcher = await RedisDispatcher.connect(url, quiet, waits);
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
