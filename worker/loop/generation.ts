import type { Token } from "node-llama-cpp";
import { JobError, type OutputToken, type Sampling } from "../../queue/job.ts";
import type { Bytes } from "../model/token-bytes.ts";
import type { Vocabulary } from "../model/vocabulary.ts";
import type { FittedPrompt } from "../prompt/fitter.ts";
import type { Mask } from "../sampling/constraint.ts";
import type { Sampler } from "../sampling/sampler.ts";
import type { Input, Prediction } from "../slots/evaluator.ts";

export interface Output {
  token: Token;
  /** Without the bytes that only repeat the stem. */
  bytes: Bytes;
  /** How long the generation had been running since its first output. */
  elapsedMs: number;
  score?: OutputToken;
}

/** Whoever waits for a generation's outputs. It runs only while it has one. */
export interface Reader {
  /** Rises with each job. A job's choices share it. */
  readonly arrival: number;
  /** Called when there is more to read, or the generation has ended. */
  advance(): void;
  countComputed(promptTokens: number, stepStartMs: number): void;
  fail(error: unknown): void;
}

export interface GenerationSpec {
  owner: string;
  prompt: FittedPrompt;
  sampling: Sampling;
  sampler: Sampler;
  /** What a grammar allows first. */
  mask?: Mask;
  seed: number;
  /** Equal for generations that the engine would be asked the same questions about. */
  kind: string;
  /** Only fills the cache. */
  warmUp: boolean;
  vocabulary: Vocabulary;
  contextTokens: number;
}

/**
 * One continuation of one prompt. It belongs to no request and no slot: readers come and go, and it can pause, lose its
 * slot and resume. That is how a suggestion outlives the keystroke that asked for it.
 */
export class Generation {
  readonly spec: GenerationSpec;
  /** The prompt and all that was drawn. */
  readonly tokens: Token[];
  readonly outputs: Output[] = [];
  readonly readers = new Set<Reader>();
  ended: "by model" | "out of context" | undefined;
  /** What is left of the typed bytes that the next tokens have to repeat. */
  #stem: Bytes;
  #mask: Mask | undefined;
  #clockedAtMs = 0;

  constructor(spec: GenerationSpec) {
    this.spec = spec;
    this.tokens = [...spec.prompt.tokens];
    this.#stem = spec.vocabulary.bytesOf(spec.prompt.stem);
    this.#mask = spec.mask;
    if (spec.mask && !spec.mask.after) this.ended = "by model";
  }

  get arrival(): number {
    return Math.max(...Array.from(this.readers, (reader) => reader.arrival));
  }

  get roomTokens(): number {
    return this.spec.contextTokens - 1 - this.tokens.length;
  }

  attach(reader: Reader): void {
    if (this.readers.size === 0) this.#clockedAtMs = performance.now();
    this.readers.add(reader);
    reader.advance();
  }

  /** The tokens from `start` to `end`. If those are the last, it asks what follows them. */
  input(start: number, end: number): Input {
    const { sampler, sampling, prompt, warmUp } = this.spec;
    const tokens = this.tokens.slice(start, end);
    if (warmUp || end < this.tokens.length) return { tokens };
    const from = Math.max(end - sampling.penaltyTokens, sampling.penalisePrompt ? 0 : prompt.tokens.length);
    return { tokens, question: sampler.ask(this.#stem, () => this.tokens.slice(from), this.#mask) };
  }

  /** Draws the next token, and lets the readers have it. */
  advance(prediction: Prediction): void {
    try {
      this.#draw(prediction);
    } catch (error) {
      // A grammar's fault is no reason to fail the others in the batch.
      if (!(error instanceof JobError)) throw error;
      for (const reader of this.readers) reader.fail(error);
    }
  }

  end(how: NonNullable<Generation["ended"]>): void {
    this.ended = how;
    for (const reader of this.readers) reader.advance();
  }

  #draw(prediction: Prediction): void {
    const { sampler, seed, prompt, vocabulary } = this.spec;
    const draw = sampler.draw(prediction, seed, this.tokens.length - prompt.tokens.length, this.#mask);
    if (!draw) return this.end("by model");
    this.#mask = this.#mask?.after?.(draw.token);
    const bytes = vocabulary.bytes(draw.token).slice(this.#stem.length);
    const healing = this.#stem !== "";
    this.#stem = this.#stem.slice(vocabulary.bytes(draw.token).length);
    this.tokens.push(draw.token);
    if (!healing || bytes !== "") this.outputs.push({ ...draw, bytes, elapsedMs: this.#clock() });
    if (this.#mask && !this.#mask.after) this.ended = "by model";
    else if (this.roomTokens < 0) this.ended = "out of context";
    for (const reader of this.readers) reader.advance();
  }

  /** Time without readers does not count. */
  #clock(): number {
    const sinceMs = this.#clockedAtMs;
    this.#clockedAtMs = performance.now();
    const last = this.outputs.at(-1);
    return last ? last.elapsedMs + this.#clockedAtMs - sinceMs : 0;
  }
}
