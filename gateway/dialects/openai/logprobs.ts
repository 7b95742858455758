import { isUtf8 } from "node:buffer";
import type { OutputToken, Piece } from "../../../queue/job.ts";
import type { Choice } from "../dialect.ts";

/** OpenAI's spelling of a token, which may be only part of a character. */
function spell(piece: Piece): string {
  const bytes = Buffer.from(piece.bytes);
  return isUtf8(bytes) ? bytes.toString() : `bytes:${bytes.toString("hex").replace(/../g, "\\x$&")}`;
}

/** Words one choice's log-probabilities, a chunk at a time. Its offsets count characters, from `offset` on. */
export function logprobsWriter(offset: number) {
  const advance = ({ bytes }: Piece) => {
    const start = offset;
    offset += bytes.filter((byte) => byte >> 6 !== 0b10).length;
    return start;
  };
  return (scores: OutputToken[]) => ({
    tokens: scores.map(spell),
    token_logprobs: scores.map(({ logprob }) => logprob),
    // The chosen token is always among them.
    top_logprobs: scores.map((score) =>
      Object.fromEntries([...score.alternatives, score].map((piece) => [spell(piece), piece.logprob])),
    ),
    text_offset: scores.map(advance),
  });
}

/** `best_of`: of each prompt's candidates, the `kept` with the highest log-probability per token. */
export function keepBest(choices: Choice[], candidates: number, kept: number): Choice[] {
  if (kept === candidates) return choices;
  const promptOf = ({ choice }: Choice) => Math.floor(choice / candidates);
  // An empty answer has no tokens to judge it by, and comes last.
  const merit = ({ scores }: Choice) =>
    scores.length > 0 ? scores.reduce((sum, { logprob }) => sum + logprob, 0) / scores.length : -Number.MAX_VALUE;
  return choices
    .toSorted((a, b) => promptOf(a) - promptOf(b) || merit(b) - merit(a))
    .filter((_, rank) => rank % candidates < kept);
}
