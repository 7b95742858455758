import { Gauge, Registry } from "prom-client";
import type { Worker } from "./worker.ts";

/** What only a worker knows. The gateways report its requests. */
export function workerMetrics(worker: Worker): Registry {
  const registry = new Registry();
  const { pool, name: model, device, slots } = worker.card;
  const gauge = (name: string, help: string, read: () => number, labels = {}) =>
    new Gauge({
      name: `midfill_worker_${name}`,
      help,
      labelNames: ["pool", ...Object.keys(labels)],
      registers: [registry],
      collect() {
        this.set({ pool, ...labels }, read());
      },
    });
  gauge("info", "The model and the device", () => 1, { model, device });
  gauge("slots", "Requests that fit in one batch", () => slots);
  gauge("busy_slots", "Slots in use", () => worker.busySlots);
  gauge("parked_bytes", "Memory that holds the caches of editors without a slot", () => worker.parkedBytes);
  return registry;
}
