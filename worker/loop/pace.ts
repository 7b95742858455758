/** A hang-up or a keystroke waits for one chunk of prefill at most, so a chunk is sized by time. */
const CHUNK_MS = { alone: 200, contested: 50 };
/** Below this, the CPU's attention kernel is several times slower. */
const LEAST_CHUNK_TOKENS = 64;

/** A mean that follows the latest measurements. */
export class Average {
  value: number;
  #count: number;
  readonly #memory: number;

  /** The first guess counts as `weight` measurements. */
  constructor(guess: number, weight: number, memory: number) {
    this.value = guess;
    this.#count = weight;
    this.#memory = memory;
  }

  add(measured: number): void {
    this.#count = Math.min(this.#count + 1, this.#memory);
    this.value += (measured - this.value) / this.#count;
  }
}

/** What work costs on this device, as measured while serving. */
export class Pace {
  readonly #batchTokens: number;
  readonly #prefillMsPerToken = new Average(CHUNK_MS.alone / LEAST_CHUNK_TOKENS, 0, 4);
  readonly #stepMs = new Average(0, 0, 16);
  readonly #extraTokenCost = new Average(0, 0, 32);

  constructor(batchTokens: number) {
    this.#batchTokens = batchTokens;
  }

  /** How many of `pendingTokens` to prefill next. It leaves no short chunk for the end. */
  chunkTokens(pendingTokens: number, contested: boolean): number {
    const chunkMs = contested ? CHUNK_MS.contested : CHUNK_MS.alone;
    const timely = Math.max(LEAST_CHUNK_TOKENS, chunkMs / this.#prefillMsPerToken.value);
    const chunks = Math.max(Math.floor(pendingTokens / timely), Math.ceil(pendingTokens / this.#batchTokens));
    return Math.ceil(pendingTokens / chunks);
  }

  /** What one more token adds to a lone decode step, in steps. */
  get extraTokenCost(): number {
    return this.#extraTokenCost.value;
  }

  recordChunk(tokens: number, ms: number): void {
    if (tokens >= LEAST_CHUNK_TOKENS) this.#prefillMsPerToken.add(ms / tokens);
  }

  recordLoneStep(tokens: number, ms: number): void {
    if (tokens === 1) this.#stepMs.add(ms);
    else if (this.#stepMs.value > 0)
      this.#extraTokenCost.add(Math.min(1, (ms / this.#stepMs.value - 1) / (tokens - 1)));
  }
}
