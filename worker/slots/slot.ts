import type { LlamaContextSequence, Token } from "node-llama-cpp";
import { type CachedTokens, reusableLength } from "./cached-tokens.ts";
import { Evaluator, type Input, type Prediction } from "./evaluator.ts";

/** After the context files, after the code above, ahead of the typed lines, and one for each of those. */
export const MAX_CHECKPOINTS = 8;

/** One sequence of the engine's context, and the tokens that its KV cache holds. */
export class Slot implements CachedTokens {
  readonly id: number;
  /** False for hybrid and recurrent models, whose cache can only go back to a checkpoint. */
  readonly rewinds: boolean;
  owner: string | undefined;
  tokens: readonly Token[] = [];
  usedAtMs = 0;
  /** Its owner has come back to this prompt from another, or is about to. */
  revisited = false;
  readonly #sequence: LlamaContextSequence;
  readonly #evaluator: Evaluator;
  #checkpoints: number[] = [];

  constructor(id: number, sequence: LlamaContextSequence) {
    this.id = id;
    this.#sequence = sequence;
    this.#evaluator = new Evaluator(id, sequence);
    this.rewinds = !sequence.needsCheckpoints;
  }

  keepable(length: number): number {
    if (this.rewinds || length === this.tokens.length) return length;
    return this.#checkpoints.findLast((checkpoint) => checkpoint <= length) ?? 0;
  }

  /** Drops all that `tokens` cannot use. */
  async rewindFor(owner: string, tokens: readonly Token[]): Promise<void> {
    await this.#keep(reusableLength(this, owner, tokens));
    this.owner = owner;
    this.usedAtMs = performance.now();
  }

  /** Only if exactly that many can be dropped. */
  async dropLast(count: number): Promise<void> {
    if (this.rewinds && count <= this.tokens.length) await this.#keep(this.tokens.length - count);
  }

  async evaluate(input: Input): Promise<Prediction | undefined> {
    const prediction = await this.#evaluator.evaluate(input);
    this.tokens = this.#sequence.contextTokens;
    return prediction;
  }

  async takeCheckpoint(): Promise<void> {
    if (this.rewinds || this.#checkpoints.includes(this.tokens.length)) return;
    await this.#sequence.takeCheckpoint();
    this.#checkpoints = [...this.#checkpoints, this.tokens.length].slice(-MAX_CHECKPOINTS);
  }

  /** A saved state has no checkpoints, so one that cannot rewind is saved as of its last. */
  async rewindAndSave(path: string): Promise<number> {
    await this.#keep(this.#checkpoints.at(-1) ?? this.tokens.length);
    return (await this.#sequence.saveStateToFile(path)).fileSize;
  }

  async load(path: string, owner: string): Promise<void> {
    await this.#empty();
    await this.#sequence.loadStateFromFile(path, { acceptRisk: true });
    this.tokens = this.#sequence.contextTokens;
    this.owner = owner;
    this.usedAtMs = performance.now();
    await this.takeCheckpoint();
  }

  /** Leaves nothing of the last owner's code. */
  async clear(): Promise<void> {
    this.#evaluator.reset();
    await this.#empty();
  }

  async #empty(): Promise<void> {
    this.owner = undefined;
    this.revisited = false;
    this.tokens = [];
    this.#checkpoints = [];
    await this.#sequence.clearHistory();
  }

  async #keep(length: number): Promise<void> {
    if (length === this.tokens.length) return;
    await this.#sequence.eraseContextTokenRanges([{ start: length, end: this.tokens.length }]);
    this.tokens = this.#sequence.contextTokens;
    this.#checkpoints = this.#checkpoints.filter((checkpoint) => checkpoint <= length);
  }
}
