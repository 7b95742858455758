import type { Dispatcher } from "../../queue/transport.ts";
import { DEMAND_WINDOWS_SECONDS, demandOf } from "./demand.ts";

const SAMPLE_MS = 200;
const SAMPLES_PER_SECOND = 1_000 / SAMPLE_MS;
const KEPT_SECONDS = 300;
/** From each gateway, at each sample. */
const MAX_LATENCIES = 16;

const NO_COUNTS = { served: 0, shed: 0, keystrokes: 0, warm: 0, suggested: 0, accepted: 0, underWay: 0, busySlots: 0 };
export type Counts = typeof NO_COUNTS;

export interface Tallied extends Counts {
  /** Of a sample of the answered keystrokes. */
  latenciesMs: number[];
}

export interface Second {
  endedAtMs: number;
  seconds: number;
  pools: Map<string, Tallied>;
}

type News = [pool: string, Tallied][];

/** The fleet's last minutes, second by second. Gateways tell each other their parts, so any one of them has the whole. */
export class Activity {
  readonly history: Second[] = [];
  readonly #dispatcher: Dispatcher;
  readonly #underWay: () => Iterable<string>;
  readonly #timer = setInterval(() => this.#sample(), SAMPLE_MS).unref();
  #untold = new Map<string, Tallied>();
  #open = new Map<string, Tallied>();
  #openedAtMs = performance.now();
  #samples = 0;

  /** `underWay` names the pool of each request that this gateway holds. */
  constructor(dispatcher: Dispatcher, underWay: () => Iterable<string>) {
    this.#dispatcher = dispatcher;
    this.#underWay = underWay;
    dispatcher.onNews((news) => {
      for (const [pool, tallied] of news as News) add(this.#open, pool, tallied);
    });
  }

  count(pool: string, counts: Partial<Counts>, latencyMs?: number): void {
    const { latenciesMs } = add(this.#untold, pool, counts);
    if (latencyMs !== undefined && latenciesMs.length < MAX_LATENCIES) latenciesMs.push(Math.round(latencyMs));
  }

  /** The sums over the last `count` seconds, with means for `busySlots` and `underWay`. */
  recent(pool: string, count: number): Tallied & { seconds: number } {
    const last = this.history.slice(-count);
    const sums = new Map<string, Tallied>();
    for (const { pools } of last) add(sums, pool, pools.get(pool) ?? {});
    const sum = add(sums, pool, {});
    const mean = (total: number) => total / Math.max(1, last.length);
    const seconds = last.reduce((total, second) => total + second.seconds, 0) || 1;
    return { ...sum, busySlots: mean(sum.busySlots), underWay: mean(sum.underWay), seconds };
  }

  demand(pool: string, slotsPerWorker: number): number {
    return Math.max(...DEMAND_WINDOWS_SECONDS.map((count) => demandOf(this.recent(pool, count), slotsPerWorker)));
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #sample(): void {
    for (const pool of this.#underWay()) add(this.#untold, pool, { underWay: 1 / SAMPLES_PER_SECOND });
    // Every gateway hears the workers itself, so this is no news.
    for (const { card, busySlots } of this.#dispatcher.workers()) {
      add(this.#open, card.pool, { busySlots: busySlots / SAMPLES_PER_SECOND });
    }
    if (this.#untold.size > 0) this.#dispatcher.tell([...this.#untold] satisfies News);
    this.#untold = new Map();
    if (++this.#samples % SAMPLES_PER_SECOND === 0) this.#endSecond();
  }

  #endSecond(): void {
    const nowMs = performance.now();
    this.history.push({ endedAtMs: Date.now(), seconds: (nowMs - this.#openedAtMs) / 1000, pools: this.#open });
    if (this.history.length > KEPT_SECONDS) this.history.shift();
    this.#open = new Map();
    this.#openedAtMs = nowMs;
  }
}

function add(pools: Map<string, Tallied>, pool: string, more: Partial<Tallied>): Tallied {
  const sum = pools.get(pool) ?? { ...NO_COUNTS, latenciesMs: [] };
  for (const name of Object.keys(NO_COUNTS) as (keyof Counts)[]) sum[name] += more[name] ?? 0;
  if (more.latenciesMs) sum.latenciesMs.push(...more.latenciesMs);
  pools.set(pool, sum);
  return sum;
}
