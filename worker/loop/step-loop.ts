import type { Logger } from "pino";
import { JobError } from "../../queue/job.ts";
import { RETENTION_MS } from "../retention.ts";
import type { SlotPool } from "../slots/slot-pool.ts";
import type { Generation } from "./generation.ts";
import type { Company, Pace } from "./pace.ts";
import { MAX_DECODE_TOKENS, pendingTokens, pickBatch } from "./pick-batch.ts";
import { type Running, Scheduler } from "./scheduler.ts";
import { Turns } from "./turns.ts";
import { Watchdog } from "./watchdog.ts";

/** Continuous batching: generations join and leave between steps, and decodes alternate with chunks of prefill. */
export class StepLoop {
  readonly #pool: SlotPool;
  readonly #scheduler: Scheduler;
  readonly #turns = new Turns();
  readonly #watchdog = new Watchdog();
  readonly #pace: Pace;
  readonly #log: Logger;
  readonly #stopped: Promise<void>;
  readonly #expiryTimer = setInterval(() => this.#wake(), RETENTION_MS / 10).unref();
  #wake: () => void = () => {};
  #open = true;
  #prefilled = false;

  constructor(pool: SlotPool, pace: Pace, log: Logger) {
    this.#pool = pool;
    this.#scheduler = new Scheduler(pool, this.#turns);
    this.#pace = pace;
    this.#log = log;
    this.#stopped = this.#run();
  }

  get busySlots(): number {
    return this.#scheduler.running.length;
  }

  get broken(): Promise<Error> {
    return this.#watchdog.broken;
  }

  /** Runs `generation` for as long as it has readers. */
  want(generation: Generation): void {
    this.#scheduler.want(generation);
    if (!this.#open) this.#scheduler.failAll(shuttingDown());
    this.#wake();
  }

  async close(): Promise<void> {
    this.#open = false;
    clearInterval(this.#expiryTimer);
    this.#wake();
    await this.#stopped;
    this.#scheduler.failAll(shuttingDown());
    this.#pool.close();
  }

  async #run(): Promise<void> {
    while (this.#open) {
      const woken = new Promise<void>((resolve) => (this.#wake = resolve));
      const stepped = await this.#watchdog.watch(this.#step()).catch((error: unknown) => this.#recover(error));
      if (!stepped) await woken;
    }
  }

  /** Release, admit, pick a batch, evaluate. Returns whether there was anything to do. */
  async #step(): Promise<boolean> {
    this.#scheduler.release();
    await this.#pool.forgetExpired(this.#scheduler.idleSlots);
    await this.#scheduler.admit();
    if (this.busySlots === 0) return false;
    await this.#scheduler.closeGaps();
    const running = this.#scheduler.running.filter(({ generation }) => generation.readers.size > 0);
    for (const { slot, generation } of running) await slot.rewindFor(generation.spec.owner, generation.tokens);

    const { flooders } = this.#scheduler;
    const batch = pickBatch(running, { rank: this.#scheduler.ranking(flooders), flooders, prefilled: this.#prefilled });
    const startMs = performance.now();
    await ("prefill" in batch ? this.#prefill(batch.prefill, flooders) : this.#decode(batch.decodes));
    const stepped = ("prefill" in batch ? [batch.prefill] : batch.decodes).map(({ generation }) => generation);
    this.#turns.charge(stepped, performance.now() - startMs);
    this.#prefilled = "prefill" in batch;
    return true;
  }

  async #prefill(run: Running, flooders: Set<string>): Promise<void> {
    const startMs = performance.now();
    await run.slot.dropLast(this.#pace.tokensToFillTile(pendingTokens(run)));
    const chunkTokens = this.#pace.chunkTokens(pendingTokens(run), this.#companyOf(run.generation, flooders));
    this.#pace.recordChunk(await this.#evaluate(run, chunkTokens), performance.now() - startMs);
  }

  #companyOf({ spec: { owner, prompt, warmUp } }: Generation, flooders: Set<string>): Company {
    if (flooders.has(owner) && this.#turns.hasServedOthersThan(owner)) return "crowding";
    if (this.#turns.someoneIsTyping && warmUp) return "shared";
    if (this.#turns.someoneIsTyping && prompt.lead === undefined) return "crowding";
    return this.#turns.isShared ? "shared" : "alone";
  }

  async #decode(batch: Running[]): Promise<void> {
    const evaluations = batch.map((run) => this.#evaluate(run, MAX_DECODE_TOKENS));
    await Promise.all(evaluations).finally(() => Promise.allSettled(evaluations));
  }

  /** Feeds the slot up to `maxTokens`, and draws if that completes its input. Returns how many tokens it evaluated. */
  async #evaluate({ generation, slot }: Running, maxTokens: number): Promise<number> {
    const { prompt } = generation.spec;
    const start = slot.tokens.length;
    const known = generation.tokens.length;
    const checkpoint = slot.rewinds ? undefined : prompt.stableLengths.find((length) => length > start);
    const end = Math.min(known, start + maxTokens, checkpoint ?? known);

    const startMs = performance.now();
    const prediction = await slot.evaluate(generation.input(start, end));
    if (end === checkpoint) await slot.takeCheckpoint();
    const computedTokens = Math.max(0, Math.min(end, prompt.tokens.length) - start);
    for (const reader of generation.readers) reader.countComputed(computedTokens, startMs);

    if (prediction && !generation.ended) {
      for (const twin of [generation, ...this.#scheduler.twinsOf(generation)]) twin.advance(prediction);
    }
    return end - start;
  }

  /** After a failed step no cache can be trusted. */
  async #recover(error: unknown): Promise<true> {
    this.#log.error({ err: error }, "a step failed");
    this.#scheduler.failAll(new JobError("failed", "The model failed to evaluate the request"));
    await Promise.allSettled(this.#pool.slots.map((slot) => slot.clear()));
    return true;
  }
}

const shuttingDown = () => new JobError("unavailable", "The worker is shutting down");
