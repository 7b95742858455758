import type { CompletionTask, Finish, JobEvent, OutputToken } from "../queue/job.ts";
import type { Output, Reader } from "./loop/generation.ts";
import { toBuffer } from "./model/token-bytes.ts";
import type { FittedPrompt } from "./prompt/fitter.ts";
import type { Continuation } from "./recent-generations.ts";
import type { Rule } from "./stop/rule.ts";

export interface AnswerSpec extends Continuation {
  task: CompletionTask;
  choice: number;
  arrival: number;
  receivedAtMs: number;
  prompt: FittedPrompt;
  spelledPrompt?: string;
  rule: Rule;
  emit: (event: JobEvent) => void;
}

const PROGRESS_EVERY_MS = 1_000;

/** One choice of one request: reads a generation through the request's limits and stop rules, and emits its events. */
export class Answer implements Reader {
  readonly arrival: number;
  readonly done: Promise<void>;
  readonly #spec: AnswerSpec;
  /** In stream mode it holds back a character until its last byte has come. */
  readonly #decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  #settle: { resolve(): void; reject(error: unknown): void } | undefined;
  #nextOutput = 0;
  #bytesToSkip: number;
  #text = "";
  #sentLength = 0;
  #unsent: Output[] = [];
  #outputTokens = 0;
  #computedTokens = 0;
  #firstStepAtMs: number | undefined;
  #firstOutputAtMs: number | undefined;
  #progressAtMs = performance.now();

  constructor(spec: AnswerSpec) {
    this.#spec = spec;
    this.arrival = spec.arrival;
    this.#bytesToSkip = spec.typedBytes;
    this.done = new Promise((resolve, reject) => (this.#settle = { resolve, reject }));
  }

  advance(): void {
    const { generation } = this.#spec;
    for (const output of generation.outputs.slice(this.#nextOutput)) {
      this.#nextOutput++;
      const bytes = output.bytes.slice(this.#bytesToSkip);
      const typedAlready = this.#bytesToSkip > 0 && bytes === "";
      this.#bytesToSkip = Math.max(0, this.#bytesToSkip - output.bytes.length);
      if (!typedAlready && this.#read({ ...output, bytes })) return;
    }
    if (generation.ended) this.#judge({ reason: this.#endsByItself() ? "end" : "limit" });
    else this.#reportProgress();
  }

  countComputed(promptTokens: number, stepStartMs: number): void {
    if (this.#firstOutputAtMs === undefined) {
      this.#computedTokens += promptTokens;
      this.#firstStepAtMs ??= stepStartMs;
    }
    this.#reportProgress();
  }

  fail(error: unknown): void {
    this.#spec.generation.readers.delete(this);
    this.#settle?.reject(error);
  }

  /** A long prompt, or a long answer that is not streamed, would otherwise look like a stuck worker. */
  #reportProgress(): void {
    if (performance.now() - this.#progressAtMs < PROGRESS_EVERY_MS) return;
    this.#progressAtMs = performance.now();
    this.#spec.emit({ type: "progress" });
  }

  #endsByItself(): boolean {
    return this.#spec.generation.ended === "by model" && this.#spec.task.limits.maxTokens > 0;
  }

  /** Returns whether the answer has ended. */
  #read(output: Output): boolean {
    const { maxTokens, maxPredictMs = Infinity } = this.#spec.task.limits;
    this.#firstOutputAtMs ??= performance.now();
    this.#outputTokens++;
    this.#unsent.push(output);
    this.#text += this.#decoder.decode(toBuffer(output.bytes), { stream: true }).replaceAll("\ufffd", "");
    const outOfTime = output.elapsedMs > maxPredictMs && output.bytes.includes("\n");
    return this.#judge(outOfTime || this.#outputTokens >= maxTokens ? { reason: "limit" } : undefined);
  }

  #judge(forced: Finish | undefined): boolean {
    const { text, finish = forced } = this.#spec.rule(this.#text, forced !== undefined);
    if (finish || (this.#spec.task.stream && text.length > this.#sentLength)) this.#send(text);
    if (finish) this.#finish(finish);
    return finish !== undefined;
  }

  #send(text: string): void {
    const { emit, choice, task } = this.#spec;
    if (text.length === this.#sentLength && this.#unsent.length === 0) return;
    const scores = this.#unsent.flatMap(({ score, bytes }): OutputToken[] =>
      score ? [{ ...score, bytes: [...toBuffer(bytes)] }] : [],
    );
    emit({
      type: "text",
      choice,
      text: text.slice(this.#sentLength),
      tokens: this.#unsent.map(({ token }) => token),
      scores: task.sampling.logprobs === undefined ? undefined : scores,
    });
    this.#sentLength = text.length;
    this.#unsent = [];
  }

  #finish(finish: Finish): void {
    const { emit, choice, generation, prompt, spelledPrompt, receivedAtMs, typedThrough } = this.#spec;
    const nowMs = performance.now();
    const firstOutputAtMs = this.#firstOutputAtMs ?? nowMs;
    const usage = {
      promptTokens: prompt.tokens.length,
      cachedTokens: Math.max(0, prompt.tokens.length - this.#computedTokens),
      promptMs: firstOutputAtMs - receivedAtMs,
      outputTokens: this.#outputTokens,
      outputMs: nowMs - firstOutputAtMs,
      waitMs: Math.max(0, (this.#firstStepAtMs ?? firstOutputAtMs) - receivedAtMs),
      typedThrough,
      truncated: prompt.truncated || (finish.reason === "limit" && generation.ended === "out of context"),
    };
    generation.readers.delete(this);
    emit({ type: "end", choice, finish, usage, prompt: spelledPrompt });
    this.#settle?.resolve();
  }
}
