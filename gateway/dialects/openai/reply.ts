import type { Finish } from "../../../queue/job.ts";
import type { HttpError } from "../../http-error.ts";
import type { Choice, Reply } from "../dialect.ts";
import { timingsOf } from "../timings.ts";

const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  403: "permission_error",
  429: "rate_limit_error",
};

export function describeError({ message, status, field, code }: HttpError) {
  const type = ERROR_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "server_error");
  return { message, type, param: field ?? null, code };
}

export function envelope(object: string, { id, createdAt, card }: Reply, idPrefix = "cmpl") {
  return { id: `${idPrefix}-${id}`, object, created: Math.floor(createdAt.getTime() / 1000), model: card.name };
}

export const finishReason = ({ reason }: Finish) => (reason === "limit" ? "length" : "stop");

/** A prompt counts once, however many choices it has. */
export function usageOf(choices: Choice[], choicesPerPrompt = 1) {
  const firsts = choices.filter(({ choice }) => choice % choicesPerPrompt === 0);
  const promptTokens = firsts.reduce((sum, { usage }) => sum + usage.promptTokens, 0);
  const outputTokens = choices.reduce((sum, { usage }) => sum + usage.outputTokens, 0);
  return {
    prompt_tokens: promptTokens,
    completion_tokens: outputTokens,
    total_tokens: promptTokens + outputTokens,
    prompt_tokens_details: { cached_tokens: firsts.reduce((sum, { usage }) => sum + usage.cachedTokens, 0) },
  };
}

/** Some plugins throw on a chunk without choices, so the one with the usage comes only when asked for. */
export function streamedUsage(
  options: { include_usage?: boolean } | undefined,
  choicesPerPrompt: number,
  head: (reply: Reply) => object,
) {
  const asked = options?.include_usage;
  return {
    /** For every other chunk. */
    pending: asked ? { usage: null } : {},
    last: (choices: Choice[], reply: Reply) =>
      asked ? [{ ...head(reply), choices: [], usage: usageOf(choices, choicesPerPrompt) }] : [],
  };
}

export const extensions = (choices: Choice[]) => ({
  timings: choices[0] && timingsOf(choices[0].usage),
  truncated: truncatedOf(choices),
});

/** `true` when part of the request did not fit. The vendors' shapes have no such field, so it is absent otherwise. */
export const truncatedOf = (choices: Choice[]) => choices.some(({ usage }) => usage.truncated) || undefined;
