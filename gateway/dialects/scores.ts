import type { OutputToken, ScoredPiece } from "../../queue/job.ts";

const describe = ({ id, bytes, logprob }: ScoredPiece) => ({
  id,
  token: Buffer.from(bytes).toString(),
  bytes,
  logprob,
});

/** Log-probabilities as llama.cpp and Ollama list them. */
export function listScores(scores: OutputToken[] | undefined): unknown[] | undefined {
  if (!scores?.length) return undefined;
  return scores.map((score) => ({ ...describe(score), top_logprobs: score.alternatives.map(describe) }));
}
