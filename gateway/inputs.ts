import type { Conversation } from "../chat/template.ts";
import type { Grammar } from "../grammar/grammar.ts";
import type { Limits, Sampling } from "../queue/job.ts";

export const MAX_CONTEXT_FILES = 256;
/** llama.cpp's name for a context file that has none. */
export const UNNAMED_FILE = "tmp";
/** The length of a fill-in on the vendors' routes when none is named. OpenAI's 16 tokens would cut most lines short. */
export const SUGGESTION_TOKENS = 128;

export interface ContextFile {
  path: string;
  text: string;
}

export interface FillIn {
  kind: "fill-in";
  /** Up to the cursor. */
  prefix: string;
  suffix: string;
  /** Least important first. */
  files: ContextFile[];
  path?: string;
  repository?: string;
}

/** Text, or token ids, to go on from. */
export interface Continuation {
  kind: "continuation";
  pieces: (string | number[])[];
}

export interface ToolUse {
  /** `index` is the tool's place in the request. A `strict` one's schema may hold nothing that would go unheeded. */
  callable: { name: string; parameters: object; strict: boolean; index: number }[];
  required: boolean;
  parallel: boolean;
}

export interface Chat {
  kind: "chat";
  conversation: Conversation;
  /** The start of the assistant's answer, for the model to go on from. */
  begunAnswer: string;
  toolUse?: ToolUse;
}

/** What the editor meant, in no dialect. */
export interface Inputs {
  prompt: FillIn | Continuation | Chat;
  /** Only what the client named. */
  sampling: Partial<Sampling>;
  /** The dialect's own, for when the client samples but names no temperature. */
  defaultTemperature: number;
  limits: Partial<Limits>;
  choices: number;
  grammar?: Grammar;
  returnPrompt?: boolean;
}
