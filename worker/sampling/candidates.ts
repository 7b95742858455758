import type { Token } from "node-llama-cpp";

export interface Candidate {
  token: Token;
  probability: number;
}

export const totalOf = (candidates: Candidate[]): number =>
  candidates.reduce((sum, { probability }) => sum + probability, 0);

/** Multiplies out `weigh`, and returns what is left with probabilities that add up to 1, likeliest first. */
export function reweigh(candidates: Candidate[], weigh = (candidate: Candidate) => candidate.probability): Candidate[] {
  const weighed = candidates
    .map((candidate) => ({ token: candidate.token, probability: weigh(candidate) }))
    .filter(({ probability }) => probability > 0);
  const total = totalOf(weighed);
  for (const candidate of weighed) candidate.probability /= total;
  return weighed.sort((a, b) => b.probability - a.probability);
}

/** The likeliest candidates that together reach `share`: at least one. */
export function keepShare(candidates: Candidate[], share: number): Candidate[] {
  let sum = 0;
  const last = candidates.findIndex(({ probability }) => (sum += probability) >= share);
  return last < 0 ? candidates : candidates.slice(0, last + 1);
}
