import { randomInt } from "node:crypto";
import type { Logger } from "pino";
import type { CompletionTask, Job, JobEvent, TokenizeTask } from "../queue/job.ts";
import type { ModelCard } from "../queue/model-card.ts";
import { Answer } from "./answer.ts";
import type { Levers } from "./levers.ts";
import { Generation, type GenerationSpec } from "./loop/generation.ts";
import type { StepLoop } from "./loop/step-loop.ts";
import type { Vocabulary } from "./model/vocabulary.ts";
import type { PromptFitter } from "./prompt/fitter.ts";
import { type Continuation, RecentGenerations } from "./recent-generations.ts";
import type { Biases } from "./sampling/biases.ts";
import { Constraint } from "./sampling/constraint.ts";
import { Sampler } from "./sampling/sampler.ts";
import { rulesFor } from "./stop/rules.ts";

interface Parts {
  card: ModelCard;
  vocabulary: Vocabulary;
  biases: Biases;
  fitter: PromptFitter;
  loop: StepLoop;
  levers: Levers;
  log: Logger;
}

type Emit = (event: JobEvent) => void;

/** Takes a job from the queue to the step loop: fits its prompt, and gives each choice a generation to read. */
export class JobRunner {
  readonly #parts: Parts;
  readonly #recent = new RecentGenerations();
  #arrivals = 0;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async run({ owner, task, requestId }: Job, emit: Emit, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (task.kind === "tokenize") return emit(this.#tokenize(task));
    const answers = this.#start(owner, task, emit);
    const hangUp = () => {
      for (const answer of answers) answer.fail(signal.reason);
    };
    if (signal.aborted) hangUp();
    signal.addEventListener("abort", hangUp);
    const startMs = performance.now();
    let outcome = "answered";
    try {
      await Promise.all(answers.map(({ done }) => done));
    } catch (error) {
      outcome = signal.aborted ? "hung_up" : "failed";
      throw error;
    } finally {
      signal.removeEventListener("abort", hangUp);
      const ms = Math.round(performance.now() - startMs);
      this.#parts.log[outcome === "failed" ? "warn" : "debug"]({ requestId, outcome, ms }, "job");
    }
  }

  #start(owner: string, task: CompletionTask, emit: Emit): Answer[] {
    const { card, vocabulary, biases, fitter, loop, levers } = this.#parts;
    const { sampling, limits, constraint } = task;
    // A rule that tidies a suggestion would break what a grammar promises.
    const surroundings = constraint ? undefined : task.surroundings;
    const receivedAtMs = performance.now();
    const arrival = this.#arrivals++;
    const prompt = fitter.fit(task.prompt, owner);
    const warmUp = limits.maxTokens === 0;
    const shared = {
      owner,
      prompt,
      sampling,
      warmUp,
      vocabulary,
      sampler: new Sampler(sampling, vocabulary, biases),
      mask: Constraint.firstMask(task, vocabulary.bytesOf(prompt.stem), vocabulary, biases),
      // Only a job's own choices share a grammar.
      kind: JSON.stringify([owner, prompt.place, sampling, warmUp, constraint && arrival]),
      contextTokens: card.contextTokens,
    };
    const { family } = card;
    const markers = (family ? [...family.markers, ...family.endTokens] : []).map((marker) => marker.replace(/^▁/, ""));
    const spelledPrompt = task.returnPrompt
      ? Buffer.concat([...prompt.tokens, ...prompt.stem].map((token) => vocabulary.spell(token))).toString()
      : undefined;

    return Array.from({ length: task.choices }, (_, choice) => {
      const seed = sampling.seed === undefined ? randomInt(2 ** 47) : sampling.seed + choice / task.choices;
      const continuation = this.#continuationFor({ ...shared, seed }, limits.maxTokens);
      const rule = rulesFor({ limits, surroundings, markers, cleanEndings: levers.cleanEndings });
      const request = { task, choice, arrival, receivedAtMs, prompt, spelledPrompt };
      const answer = new Answer({ ...request, ...continuation, rule, emit });
      continuation.generation.attach(answer);
      loop.want(continuation.generation);
      return answer;
    });
  }

  #continuationFor(spec: GenerationSpec, maxTokens: number): Continuation {
    const isSuggestion =
      !spec.warmUp && !spec.mask && spec.prompt.lead !== undefined && spec.sampling.logprobs === undefined;
    const remembers = this.#parts.levers.typeThrough && isSuggestion;
    const found = remembers ? this.#recent.claim(spec, maxTokens) : undefined;
    if (found) return found;
    const generation = new Generation(spec);
    if (remembers) this.#recent.add(generation, maxTokens);
    return { generation, typedBytes: 0, typedThrough: 0 };
  }

  #tokenize({ text, addBos, parseMarkers }: TokenizeTask): JobEvent {
    const { vocabulary } = this.#parts;
    const start = addBos && vocabulary.bos !== undefined ? [vocabulary.bos] : [];
    const tokens = parseMarkers
      ? vocabulary.tokenizeWithMarkers(text)
      : vocabulary.tokenize(vocabulary.startsWithSpace && text ? ` ${text}` : text);
    return { type: "tokens", pieces: [...start, ...tokens].map((id) => ({ id, bytes: [...vocabulary.spell(id)] })) };
  }
}
