/**
 * A hang-up or a keystroke waits for one chunk of prefill at most, so a chunk is sized by time. Short chunks are slower
 * by the token, so a prompt that has the worker to itself gets longer ones.
 */
const CHUNK_MS = { alone: 1_000, shared: 400, crowding: 100 };
export type Company = keyof typeof CHUNK_MS;

/** The CPU's attention kernel works in tiles of this many tokens, and is several times slower on fewer. */
const TILE_TOKENS = 64;
/** How many of the latest chunks the pace follows. */
const REMEMBERED_CHUNKS = 4;

/** What a prompt costs on this device, as measured while serving. */
export class Pace {
  readonly #batchTokens: number;
  readonly #onCpu: boolean;
  #msPerToken = CHUNK_MS.alone / TILE_TOKENS;
  #chunks = 0;

  constructor(batchTokens: number, onCpu: boolean) {
    this.#batchTokens = batchTokens;
    this.#onCpu = onCpu;
  }

  /** How many cached tokens to compute again, where one whole tile is quicker than most of one. */
  tokensToFillTile(pendingTokens: number): number {
    return this.#onCpu && pendingTokens > TILE_TOKENS / 2 ? Math.max(0, TILE_TOKENS - pendingTokens) : 0;
  }

  /** How many of `pendingTokens` to prefill next. It leaves no short chunk for the end. */
  chunkTokens(pendingTokens: number, company: Company): number {
    const timely = CHUNK_MS[company] / this.#msPerToken;
    const tokens = Math.min(
      this.#batchTokens - TILE_TOKENS,
      Math.max(1, Math.round(timely / TILE_TOKENS)) * TILE_TOKENS,
    );
    return pendingTokens < tokens + TILE_TOKENS ? pendingTokens : tokens;
  }

  recordChunk(tokens: number, ms: number): void {
    if (tokens < TILE_TOKENS) return;
    this.#chunks = Math.min(this.#chunks + 1, REMEMBERED_CHUNKS);
    this.#msPerToken += (ms / tokens - this.#msPerToken) / this.#chunks;
  }
}
