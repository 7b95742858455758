import type { Grammar } from "../grammar/grammar.ts";
import type { Trigger } from "../grammar/trigger.ts";

/** Raise it with any change to a job, an event or a model card that the last release would misread. */
export const JOB_FORMAT = 1;

/** Only a marker becomes a special token. Text stays text, whatever it spells. */
export type Part = { marker: string } | { tokens: number[] } | { text: string; role?: TextRole };

/**
 * `above` is the code ahead of the lines being typed, and may lose its start. `typed` runs from there to the cursor.
 * `below` follows the cursor, and may lose its end. Text without a role is never trimmed.
 */
export type TextRole = "above" | "typed" | "below";

/** Read in this order. When room is short, `files` are dropped whole, first to last. */
export interface Prompt {
  header: Part[];
  files: Part[][];
  body: Part[];
}

export interface Sampling {
  /** 0 is greedy. */
  temperature: number;
  /** 0 is the whole vocabulary. */
  topK: number;
  topP: number;
  minP: number;
  /** llama.cpp's `infill` sampler: end the suggestion where the model is unsure. */
  stopWhenUnsure: boolean;
  ignoreEnd: boolean;
  repeatPenalty: number;
  presencePenalty: number;
  frequencyPenalty: number;
  /** How many of the latest tokens the penalties count. */
  penaltyTokens: number;
  /** Whether those may be tokens of the prompt, as in llama.cpp, or only of the answer, as in OpenAI's API. */
  penalisePrompt: boolean;
  logitBias: [token: number, bias: number][];
  seed?: number;
  /** Report each token's log-probability, with this many alternatives. */
  logprobs?: number;
}

/** The editor around the cursor, for the rules that keep a suggestion from repeating it. */
export interface Surroundings {
  /** The cursor's line, up to the cursor. */
  lineStart: string;
  /** The rest of that line. */
  lineEnd: string;
  /** The first line below that is not blank. */
  nextLine: string;
}

export interface Limits {
  /** 0 only warms the cache. */
  maxTokens: number;
  stop: string[];
  /** End at the first new line that is indented by less. */
  minIndent: number;
  /** End at the first line break that comes this long after the first token. */
  maxPredictMs?: number;
}

export interface Constraint {
  grammar: Grammar;
  /** Without one, the grammar holds from the start. */
  trigger?: Trigger;
}

export interface CompletionTask {
  kind: "complete";
  prompt: Prompt;
  sampling: Sampling;
  limits: Limits;
  choices: number;
  /** Without it, each choice's text comes in one event. */
  stream: boolean;
  /** Present on fill-in requests only. */
  surroundings?: Surroundings;
  chat?: boolean;
  constraint?: Constraint;
  /** Send the prompt back as the model saw it. */
  returnPrompt: boolean;
}

export interface TokenizeTask {
  kind: "tokenize";
  text: string;
  addBos: boolean;
  parseMarkers: boolean;
}

export type Task = CompletionTask | TokenizeTask;

export interface Job {
  /** Nothing that is cached for one owner serves another. */
  owner: string;
  task: Task;
  /** Jobs that have a mark in common are likely to have a cache in common. */
  marks?: string[];
  /** For the logs. */
  requestId?: string;
}

const MAX_SHORT_ANSWER_TOKENS = 256;

export type Kind = "keystroke" | "warm_up" | "chat" | "generation";

/** Someone waits for a keystroke between two keys. A fill-in ends early, however many tokens its plugin allows. */
export function kindOf(task: Task): Kind {
  if (task.kind !== "complete") return "keystroke";
  const { maxTokens } = task.limits;
  if (maxTokens === 0) return "warm_up";
  if (task.chat) return "chat";
  return task.surroundings !== undefined || maxTokens <= MAX_SHORT_ANSWER_TOKENS ? "keystroke" : "generation";
}

export const isKeystroke = (task: Task): boolean => kindOf(task) === "keystroke";

export interface Piece {
  id: number;
  bytes: number[];
}

export interface ScoredPiece extends Piece {
  logprob: number;
}

export interface OutputToken extends ScoredPiece {
  alternatives: ScoredPiece[];
}

export type Finish =
  /** The model ended, or a rule found the end of the useful text. */
  | { reason: "end" }
  | { reason: "stop"; stopString: string }
  /** Out of tokens, time, indentation or context. */
  | { reason: "limit" };

export interface Usage {
  promptTokens: number;
  /** Prompt tokens that were not computed for this request. */
  cachedTokens: number;
  promptMs: number;
  outputTokens: number;
  outputMs: number;
  /** The part of `promptMs` that went by before the device began. */
  waitMs: number;
  /** How often the user has typed on along this very suggestion: 0 for a new one, -1 for a repeat. */
  typedThrough: number;
  /** Part of the request did not fit the model's window. */
  truncated: boolean;
}

export interface TextEvent {
  type: "text";
  choice: number;
  text: string;
  /** The tokens generated since the last event. */
  tokens: number[];
  /** The same tokens, when `logprobs` was asked for. */
  scores?: OutputToken[];
}

export interface EndEvent {
  type: "end";
  choice: number;
  finish: Finish;
  usage: Usage;
  prompt?: string;
}

export interface TokensEvent {
  type: "tokens";
  pieces: Piece[];
}

export type JobEvent = TextEvent | EndEvent | TokensEvent | { type: "progress" };

export type FailureCode = "invalid_request" | "context_exceeded" | "unavailable" | "failed";

/** A job's failure. Its message is shown to the client, so it never holds source text. */
export class JobError extends Error {
  readonly code: FailureCode;

  constructor(code: FailureCode, message: string) {
    super(message);
    this.code = code;
  }
}
