import type { Vocabulary } from "../model/vocabulary.ts";
import { type Candidate, reweigh, totalOf } from "./candidates.ts";

const END_WEIGHT = 3;
/** Pooling compares every pair, and a candidate further down can hardly tip it. */
const MAX_POOLED = 64;
const LEAST_PROBABILITY = 0.2;

/** The behaviour of llama.cpp's `infill` sampler. No candidate left means that the suggestion ends. */
export function stopWhenUnsure(candidates: Candidate[], vocabulary: Vocabulary): Candidate[] {
  const ends = candidates.filter(({ token }) => vocabulary.isEnd(token));
  const texts = candidates.filter(({ token }) => !vocabulary.isEnd(token));
  if (END_WEIGHT * candidates.length * totalOf(ends) > totalOf(texts)) return [];

  const sure = poolByPrefix(texts.slice(0, MAX_POOLED), vocabulary).filter(
    ({ probability }) => probability >= LEAST_PROBABILITY,
  );
  if (sure.length === 0) return [];
  const fairShare = totalOf([...sure, ...ends]) / (sure.length + 1);
  return reweigh([...sure.filter(({ probability }) => probability >= fairShare), ...ends]);
}

/** `pr` and `print` are votes for the same text: the likelier of the two takes both. */
function poolByPrefix(candidates: Candidate[], vocabulary: Vocabulary): Candidate[] {
  const pool = candidates.map((candidate) => ({ ...candidate, bytes: vocabulary.bytes(candidate.token) }));
  for (const shorter of pool) {
    for (const longer of pool) {
      if (shorter.probability === 0 || shorter.bytes === "") break;
      if (longer === shorter || longer.probability === 0 || !longer.bytes.startsWith(shorter.bytes)) continue;
      const [winner, loser] = longer.probability > shorter.probability ? [longer, shorter] : [shorter, longer];
      winner.probability += loser.probability;
      loser.probability = 0;
    }
  }
  return pool;
}
