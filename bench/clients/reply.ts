import { json } from "node:stream/consumers";
import { sum } from "../measure/statistics.ts";
import type { Server } from "../servers/server.ts";
import { type Call, post } from "./http.ts";

/** As far as the server reported it. */
export interface Usage {
  promptTokens?: number;
  computedTokens?: number;
  outputTokens?: number;
  promptMs?: number;
  outputMs?: number;
}

export interface Reply {
  ms: number;
  text: string;
  usage: Usage;
}

type Timing = "cache_n" | "prompt_n" | "prompt_ms" | "predicted_n" | "predicted_ms";

/** The fields read from a reply or a stream's event, in any dialect. `response_fields` flattens `timings`. */
export interface Answer extends Partial<Record<`timings/${Timing}`, number>> {
  content?: string;
  response?: string;
  choices?: { text?: string; message?: { content: string } }[];
  timings?: Partial<Record<Timing, number>>;
  tokens_evaluated?: number;
  tokens_predicted?: number;
  usage?: { prompt_tokens: number; completion_tokens: number };
  error?: unknown;
}

export const textOf = ({ content, response, choices }: Answer): string =>
  content ?? response ?? choices?.[0]?.text ?? choices?.[0]?.message?.content ?? "";

export function usageOf(answer: Answer): Usage {
  const timing = (name: Timing) => answer.timings?.[name] ?? answer[`timings/${name}`];
  return {
    promptTokens: answer.tokens_evaluated ?? answer.usage?.prompt_tokens,
    computedTokens: timing("prompt_n"),
    outputTokens: timing("predicted_n") ?? answer.tokens_predicted ?? answer.usage?.completion_tokens,
    promptMs: timing("prompt_ms"),
    outputMs: timing("predicted_ms"),
  };
}

/** Waits for a whole answer. Of several choices it keeps the first, and counts the output of all. */
export async function ask(server: Server, call: Call, signal?: AbortSignal): Promise<Reply> {
  const started = performance.now();
  const answers = [(await json(await post(server, call, signal))) as Answer | Answer[]].flat();
  const ms = performance.now() - started;
  const [first = {}] = answers;
  const outputTokens = sum(answers.map((answer) => usageOf(answer).outputTokens ?? NaN));
  return { ms, text: textOf(first), usage: { ...usageOf(first), outputTokens } };
}
