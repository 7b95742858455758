import { join } from "node:path";
import { vi } from "vitest";
import { REPOSITORY } from "../support/cache.ts";
import { Child } from "../support/child.ts";
import { type Midfill, startMidfill } from "../support/midfill.ts";
import { startRedis } from "../support/redis.ts";
import { type TinyModelOptions, tinyModel } from "../support/tiny-model.ts";

/** In every prompt, so that it can be looked for where no source text may be. */
export const SECRET = "TRADE_SECRET";

export interface Completion {
  /** Tells the request apart in the workers' output. `FAULT@PID` and `FAULT@any` set off a fault. */
  tag: string;
  /** Requests of one editor go to one worker. */
  editor?: string;
  tokens?: number;
  stream?: boolean;
  signal?: AbortSignal;
}

export function post(gateway: Midfill, { tag, editor = tag, tokens = 4, stream = false, signal }: Completion) {
  const prompt = `${SECRET} = "${editor}"\n`.repeat(12);
  const body = JSON.stringify({ prompt, stop: [tag], n_predict: tokens, temperature: 0, stream });
  return fetch(`${gateway.url}/completion`, { method: "POST", body, signal });
}

export async function complete(gateway: Midfill, completion: Completion) {
  const response = await post(gateway, completion);
  const { content, model, error } = (await response.json()) as {
    content?: string;
    model?: string;
    error?: { message: string };
  };
  return {
    status: response.status,
    retryAfter: response.headers.get("retry-after"),
    content,
    model,
    error: error?.message,
  };
}

export type Answer = Awaited<ReturnType<typeof complete>>;

const POLLING = { interval: 20, timeout: 20_000 };
const LOYAL_GATEWAY = { NODE_OPTIONS: "--import tsx --import ./test/fleet/loyal-gateway.ts" };
const isAlive = ({ process }: Child) => process.exitCode === null && process.signalCode === null;

/** Real processes on a real Redis. The tests share them, since starting one takes longer than most tests. */
export class Fleet {
  redis: Awaited<ReturnType<typeof startRedis>>;
  readonly #workers: Child[] = [];
  readonly #gateways: Midfill[] = [];

  constructor(redis: Fleet["redis"]) {
    this.redis = redis;
  }

  get workers(): Child[] {
    return this.#workers.filter(isAlive);
  }

  /** Of all processes, the dead included. */
  get logs(): string {
    return [...this.#workers, ...this.#gateways].map(({ stdout, stderr }) => stdout + stderr).join("");
  }

  /** Replaces what earlier tests have killed. */
  async atLeast(counts: { workers: number; gateways: number }): Promise<[Midfill, Midfill]> {
    const missing = (count: number, start: () => Promise<unknown>) => Array.from({ length: Math.max(0, count) }, start);
    await Promise.all([
      ...missing(counts.workers - this.workers.length, () => this.startWorker()),
      ...missing(counts.gateways - this.#gateways.filter(isAlive).length, async () =>
        this.#gateways.push(
          await startMidfill("gateway", [...this.#commonFlags, "--max-tokens", "4000"], LOYAL_GATEWAY),
        ),
      ),
    ]);
    const gateways = this.#gateways.filter(isAlive);
    for (const gateway of gateways) await this.untilServing(gateway);
    return gateways as [Midfill, Midfill];
  }

  async startWorker(model?: TinyModelOptions): Promise<Child> {
    const command = ["--import", "tsx", join(import.meta.dirname, "rigged-worker.ts"), "worker"];
    const flags = [...this.#commonFlags, "--model", await tinyModel(model), "--threads", "1", "--slots", "2"];
    const worker = new Child(process.execPath, [...command, ...flags], { cwd: REPOSITORY });
    this.#workers.push(worker);
    await worker.waitFor(/worker ready/);
    return worker;
  }

  async untilServing(gateway: Midfill): Promise<void> {
    await vi.waitUntil(async () => (await complete(gateway, { tag: "probe", tokens: 1 })).status === 200, POLLING);
  }

  /** Once for each time that a worker printed `line`. */
  printers(line: string): Child[] {
    return this.#workers.flatMap((worker) =>
      worker.stdout.split("\n").flatMap((printed) => (printed === line ? [worker] : [])),
    );
  }

  holderOf(tag: string): Promise<Child> {
    return vi.waitUntil(() => this.printers(`started ${tag}`)[0], POLLING);
  }

  async restartRedis(): Promise<void> {
    this.redis = await startRedis({ port: this.redis.port });
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#workers, ...this.#gateways, this.redis.child].map((child) => child.stop("SIGKILL")));
  }

  get #commonFlags(): string[] {
    return ["--redis-url", this.redis.url, "--log-level", "debug"];
  }
}
