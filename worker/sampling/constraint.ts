import { LRUCache } from "lru-cache";
import type { Token, TokenBias } from "node-llama-cpp";
import { blaming, GrammarError } from "../../grammar/grammar.ts";
import { HORIZON, Matcher, type State } from "../../grammar/matcher.ts";
import { awaitTrigger } from "../../grammar/trigger.ts";
import { type CompletionTask, JobError } from "../../queue/job.ts";
import type { Bytes } from "../model/token-bytes.ts";
import type { Vocabulary } from "../model/vocabulary.ts";
import type { Biases } from "./biases.ts";

/** What a grammar allows next. */
export interface Mask {
  /** Keeps the engine's ranking to the allowed tokens. It cannot reach end tokens, so `allows` has the last word. */
  bias: TokenBias;
  /** Whether `bias` lifts the allowed tokens, rather than sinking the others. */
  lifts: boolean;
  allows(token: Token): boolean;
  /** Absent once the answer is complete, and nothing more can follow. */
  after?: (token: Token) => Mask;
}

/** The costly part of a mask: it takes a walk over the vocabulary. */
type Survey = Pick<Mask, "bias" | "lifts"> & { goesOn: boolean };

/** Over all the surveys that a job keeps. */
const MAX_BIASED_TOKENS = 200_000;

/**
 * Holds a job's answers to its grammar, by a bias at each step. The engine's own grammars follow only the engine's own
 * draws, and one that runs into a dead end fails the whole batch.
 */
export class Constraint {
  readonly #matcher: Matcher;
  readonly #task: CompletionTask;
  readonly #vocabulary: Vocabulary;
  readonly #biases: Biases;
  readonly #surveys = new LRUCache<State | string, Survey>({ max: 256, maxSize: MAX_BIASED_TOKENS });

  /** The mask of the first token, which has to repeat `stem`. Nothing for a task without a grammar. */
  static firstMask(task: CompletionTask, stem: Bytes, vocabulary: Vocabulary, biases: Biases): Mask | undefined {
    if (!task.constraint) return undefined;
    const { grammar, trigger } = task.constraint;
    const matcher = new Matcher(grammar);
    return new Constraint(matcher, task, vocabulary, biases).#maskOf(() =>
      repeating(stem, trigger ? awaitTrigger(trigger, matcher.start()) : matcher.start()),
    );
  }

  private constructor(matcher: Matcher, task: CompletionTask, vocabulary: Vocabulary, biases: Biases) {
    this.#matcher = matcher;
    this.#task = task;
    this.#vocabulary = vocabulary;
    this.#biases = biases;
  }

  #maskOf(reach: () => State | undefined): Mask {
    this.#matcher.refuel();
    return blaming(unusable, () => {
      const state = reach();
      if (!state) throw new GrammarError("the model cannot follow it");
      return this.#make(state);
    });
  }

  #make(state: State): Mask {
    const vocabulary = this.#vocabulary;
    const { logitBias } = this.#task.sampling;
    const read = (token: Token) => follow(state, vocabulary.bytes(token));
    const after = (token: Token) => this.#maskOf(() => read(token));
    const allows = (token: Token) => {
      if (vocabulary.isEnd(token)) return state.accepts;
      return vocabulary.bytes(token) === "" ? state.free === true : blaming(unusable, () => read(token)) !== undefined;
    };
    if (state.free) return { bias: this.#biases.of("", logitBias), lifts: false, allows, after };

    const { bias, lifts, goesOn } = this.#surveys.get(state.outline ?? state) ?? this.#survey(state);
    return { bias, lifts, allows, after: goesOn ? after : undefined };
  }

  #survey(state: State): Survey {
    const vocabulary = this.#vocabulary;
    const { logitBias } = this.#task.sampling;
    // Each character of a bounded string is a new state. One survey serves them all, but only for short tokens.
    const allowed = vocabulary.acceptedFrom(state, state.outline ? HORIZON : Infinity);
    if (allowed.length === 0 && !state.accepts) throw new GrammarError("no token of the model can go on with it");
    // Lifting would leave the end tokens behind.
    const lifts = allowed.length === 0 || (!state.accepts && allowed.length < vocabulary.size / 2);
    const bias = lifts ? this.#biases.lifting(allowed, logitBias) : this.#biases.sinkingAllBut(allowed, logitBias);
    const survey = { bias, lifts, goesOn: allowed.length > 0 };
    const size = 1 + (lifts ? allowed.length : vocabulary.size - allowed.length);
    this.#surveys.set(state.outline ?? state, survey, { size });
    return survey;
  }
}

function follow(from: State, bytes: Bytes): State | undefined {
  let state: State | undefined = from;
  for (let at = 0; state && at < bytes.length; at++) state = state.next(bytes.charCodeAt(at));
  return state;
}

function repeating(stem: Bytes, then: State): State {
  if (stem === "") return then;
  return { accepts: false, next: (byte) => (byte === stem.charCodeAt(0) ? repeating(stem.slice(1), then) : undefined) };
}

function unusable(problem: string): JobError {
  return new JobError("invalid_request", `The grammar cannot be used: ${problem}`);
}
