import type { Logger } from "pino";
import { Counter, Gauge, Registry } from "prom-client";
import type { Deployments } from "./deployments.ts";
import { reasonOf } from "./kubernetes.ts";
import type { MetricsSource, PoolReading } from "./metrics-source.ts";
import { decide, type Hold, type Tuning } from "./policy.ts";
import type { ScaledPool } from "./pools.ts";
import type { WorkingHours } from "./working-hours.ts";

export interface ScalerSettings extends Tuning {
  pools: ScaledPool[];
  workingHours?: WorkingHours;
  /** `any` leaves the choice to Kubernetes, and needs no right to Pods. */
  remove: "coldest" | "any";
}

const FAILURES = {
  read: "demand is unknown; holding still",
  rank: "cannot mark the coldest worker; Kubernetes will choose one",
  scale: "cannot scale",
};

/** Brings each pool's Deployment to the size that the policy asks for. */
export class Scaler {
  readonly metrics = new Registry();
  /** Whether the last round reached every Deployment. */
  isReady = false;
  readonly #replicas = new Gauge({
    name: "midfill_scaler_replicas",
    help: "Workers that the scaler has asked for",
    labelNames: ["pool"],
    registers: [this.metrics],
  });
  readonly #failures = new Counter({
    name: "midfill_scaler_failures_total",
    help: "Rounds in which it could not read the demand, rank the workers, or scale",
    labelNames: ["pool", "step"],
    registers: [this.metrics],
  });
  readonly #holds = new Map<string, Hold[]>();
  readonly #settings: ScalerSettings;
  readonly #source: MetricsSource;
  readonly #deployments: Deployments;
  readonly #log: Logger;

  constructor(settings: ScalerSettings, source: MetricsSource, deployments: Deployments, log: Logger) {
    this.#settings = settings;
    this.#source = source;
    this.#deployments = deployments;
    this.#log = log;
  }

  /** Never rejects, and one pool's trouble does not hold up another. */
  async round(): Promise<void> {
    const readings = this.#source();
    const reached = this.#settings.pools.map(async (pool) => {
      const reading = await readings
        .then((all) => all.get(pool.name) ?? Promise.reject(new Error("the metrics have no demand for this pool")))
        .catch((error) => this.#report("read", pool, error));
      try {
        await this.#resize(pool, reading);
        return true;
      } catch (error) {
        this.#report("scale", pool, error);
        return false;
      }
    });
    this.isReady = (await Promise.all(reached)).every(Boolean);
  }

  async #resize(pool: ScaledPool, reading: PoolReading | undefined): Promise<void> {
    const { name, deployment, max } = pool;
    const { workingHours, remove } = this.#settings;
    const min = Math.max(pool.min, workingHours?.(new Date()) ? pool.workingHoursMin : 0);
    const demand = reading?.demand;
    const earlier = this.#holds.get(name);
    // A round that fails sees nothing, so the one after it starts anew.
    this.#holds.delete(name);
    const from = await this.#deployments.replicas(deployment);
    const situation = { nowSeconds: performance.now() / 1000, replicas: from, demand, min, max };
    const { replicas: to, holds } = decide(situation, this.#settings, earlier);

    if (to < from && reading && remove === "coldest") {
      await this.#deployments
        .setDeletionCosts(deployment, reading.warmth)
        .catch((error) => this.#report("rank", pool, error));
    }
    if (to !== from) {
      await this.#deployments.scale(deployment, to);
      this.#log.info({ pool: name, from, to, demand, min, max }, "scaled");
    }
    this.#holds.set(name, holds);
    this.#replicas.set({ pool: name }, to);
  }

  #report(step: keyof typeof FAILURES, { name: pool }: ScaledPool, error: unknown): undefined {
    this.#failures.inc({ pool, step });
    this.#log.warn({ pool, reason: reasonOf(error) }, FAILURES[step]);
  }
}
