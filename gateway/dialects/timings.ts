import type { Usage } from "../../queue/job.ts";

/** llama.cpp's `timings`, which it also adds to its OpenAI replies. */
export function timingsOf({ promptTokens, cachedTokens, promptMs, outputTokens, outputMs }: Usage) {
  const computedTokens = promptTokens - cachedTokens;
  const per = (amount: number, unit: number) => (unit > 0 ? amount / unit : 0);
  return {
    cache_n: cachedTokens,
    prompt_n: computedTokens,
    prompt_ms: promptMs,
    prompt_per_token_ms: per(promptMs, computedTokens),
    prompt_per_second: per(1000 * computedTokens, promptMs),
    predicted_n: outputTokens,
    predicted_ms: outputMs,
    predicted_per_token_ms: per(outputMs, outputTokens),
    predicted_per_second: per(1000 * outputTokens, outputMs),
  };
}
