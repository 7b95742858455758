/** A hang-up or a keystroke waits for one chunk of prefill at most, so a chunk is sized by time. */
const CHUNK_MS = { usual: 400, crowding: 100 };
/** The CPU's attention kernel works in tiles of this many tokens, and is several times slower on fewer. */
const TILE_TOKENS = 64;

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
  readonly #prefillMsPerToken = new Average(CHUNK_MS.usual / TILE_TOKENS, 0, 4);
  readonly #stepMs = new Average(0, 0, 16);
  readonly #extraTokenCost = new Average(0, 0, 32);

  constructor(batchTokens: number) {
    this.#batchTokens = batchTokens;
  }

  /** How many of `pendingTokens` to prefill next. It leaves no short chunk for the end. */
  chunkTokens(pendingTokens: number, crowdsOthers: boolean): number {
    const timely = CHUNK_MS[crowdsOthers ? "crowding" : "usual"] / this.#prefillMsPerToken.value;
    const tokens = Math.min(
      this.#batchTokens - TILE_TOKENS,
      Math.max(1, Math.round(timely / TILE_TOKENS)) * TILE_TOKENS,
    );
    return pendingTokens < tokens + TILE_TOKENS ? pendingTokens : tokens;
  }

  /** What one more token adds to a lone decode step, in steps. */
  get extraTokenCost(): number {
    return this.#extraTokenCost.value;
  }

  recordChunk(tokens: number, ms: number): void {
    if (tokens >= TILE_TOKENS) this.#prefillMsPerToken.add(ms / tokens);
  }

  recordLoneStep(tokens: number, ms: number): void {
    if (tokens === 1) this.#stepMs.add(ms);
    else if (this.#stepMs.value > 0)
      this.#extraTokenCost.add(Math.min(1, (ms / this.#stepMs.value - 1) / (tokens - 1)));
  }
}
