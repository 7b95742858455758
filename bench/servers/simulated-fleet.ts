import { setTimeout as sleep } from "node:timers/promises";
import { pino } from "pino";
import { Activity } from "../../gateway/metrics/activity.ts";
import { RedisConsumer } from "../../queue/redis/consumer.ts";
import { RedisDispatcher } from "../../queue/redis/dispatcher.ts";
import type { Consumer, RunJob } from "../../queue/transport.ts";
import { startRedis } from "../../test/support/redis.ts";
import { inTurn, range } from "../lists.ts";
import { answerAtOnce, card } from "./no-model.ts";
import { afterProcesses } from "./processes.ts";
import type { Contender } from "./server.ts";

export const WORKERS = 50;
export const GATEWAYS = 4;
/** Made up, in the range of a small model on a GPU. */
const SERVICE_MS = { warm: 60, cold: 200 };

/** The queue's and the demand's own code on a real Redis, in this process, with timers for models. The process that is measured is Redis. */
export class SimulatedFleet implements Contender {
  readonly name = "Redis";
  readonly kind = "midfill";
  readonly gateways: RedisDispatcher[] = [];
  /** One for each gateway. */
  readonly activities: Activity[] = [];
  /** The worker that last served each owner. */
  readonly homes = new Map<string, number>();

  readonly start: Contender["start"] = async (slots) => {
    const { url, child, stop } = await startRedis();
    const log = pino({ level: "warn" });
    const workers = await inTurn(range(WORKERS), (worker) =>
      RedisConsumer.connect(url, this.#worker(worker, slots), log),
    );
    this.gateways.push(...(await inTurn(range(GATEWAYS), () => RedisDispatcher.connect(url, log))));
    this.activities.push(...this.gateways.map((gateway) => new Activity(gateway, () => [])));
    afterProcesses(() =>
      inTurn([...this.activities, ...this.gateways, ...workers], async (part) => part.close()).then(stop),
    );
    return { url, pid: Number(child.process.pid) };
  };

  #worker(worker: number, slots: number): Consumer {
    let jobs = 0;
    const run: RunJob = async (job, emit, signal) => {
      const warm = this.homes.get(job.owner) === worker;
      this.homes.set(job.owner, worker);
      jobs++;
      await sleep(warm ? SERVICE_MS.warm : SERVICE_MS.cold);
      jobs--;
      await answerAtOnce(job, emit, signal);
    };
    return {
      card: { ...card, slots },
      capacity: 4 * slots,
      run,
      get busySlots() {
        return Math.min(jobs, slots);
      },
    };
  }
}
