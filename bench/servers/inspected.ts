import { readFileSync } from "node:fs";
import { Redis } from "ioredis";
import { tinyModel } from "../../test/support/tiny-model.ts";
import type { WorkerCounts } from "../entries/counted-worker.ts";
import type { Options } from "../options.ts";
import { CLI, entry, listen, redisUrl, workerFlags } from "./midfill.ts";
import { afterProcesses } from "./processes.ts";
import type { Contender } from "./server.ts";

export interface Holdings extends WorkerCounts {
  gatewayMb: number;
  workerMb: number;
  redisMb: number;
  redisKeys: number;
}

const residentMb = (pid: number) =>
  Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;

/** A gateway, Redis and a worker on the tests' tiny model, all of which can be asked what they hold. */
export class InspectedFleet implements Contender {
  readonly name = "Midfill, tiny model";
  readonly kind = "midfill";
  readonly start: Contender["start"];
  inspect: () => Promise<Holdings> = () => Promise.reject(new Error("the fleet has not started"));

  constructor(options: Options) {
    this.start = async (slots) => {
      const url = await redisUrl();
      const flags = workerFlags({ ...options, model: await tinyModel(), threads: 1 }, slots);
      const worker = await listen("soak worker", [...entry("counted-worker"), "--redis-url", url, ...flags]);
      const gateway = await listen("soak gateway", [CLI, "gateway", "--redis-url", url]);
      const redis = new Redis(url).on("error", () => {});
      afterProcesses(async () => redis.disconnect());
      this.inspect = async () => ({
        ...((await (await fetch(worker.url)).json()) as WorkerCounts),
        gatewayMb: residentMb(gateway.pid),
        workerMb: residentMb(worker.pid),
        redisMb: Number(/used_memory:(\d+)/.exec(await redis.info("memory"))?.[1]) / 2 ** 20,
        redisKeys: await redis.dbsize(),
      });
      return { url: gateway.url, pid: worker.pid };
    };
  }
}
