import { Gauge, type Registry } from "prom-client";
import type { PoolState } from "./pools.ts";

type Series = [labels: Record<string, string>, value: number];

/** Each gateway reports the whole fleet in these, so queries take their `max`, never their `sum`. */
export function registerFleetMetrics(registry: Registry, pools: () => PoolState[]): void {
  const gauge = (name: string, help: string, labelNames: string[], seriesOf: (pool: PoolState) => Series[]) =>
    new Gauge({
      name: `midfill_pool_${name}`,
      help,
      labelNames,
      registers: [registry],
      collect() {
        this.reset();
        // Workers on one host have one name, and add up.
        for (const [labels, value] of pools().flatMap(seriesOf)) this.inc(labels, value);
      },
    });
  const perPool = (name: string, help: string, valueOf: (pool: PoolState) => number) =>
    gauge(name, help, ["pool"], (pool) => [[{ pool: pool.name }, valueOf(pool)]]);

  perPool("demand", "How many workers the load would keep fully busy, shed requests included", ({ demand }) => demand);
  perPool("workers", "Workers that take jobs", ({ workers }) => workers.length);
  perPool("slots", "Their slots", ({ slots }) => slots);
  perPool("busy_slots", "The mean of the slots in use", ({ busySlots }) => busySlots);
  perPool("queue_depth", "The mean of the requests that wait for a slot", ({ queueDepth }) => queueDepth);
  gauge("worker_warmth", "How many places in editors a worker has served lately", ["pool", "worker"], (pool) =>
    pool.workers.map(({ name, warmth }) => [{ pool: pool.name, worker: name }, warmth]),
  );
}
