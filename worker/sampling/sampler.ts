import { hash } from "node:crypto";
import type { Token } from "node-llama-cpp";
import type { OutputToken, Sampling, ScoredPiece } from "../../queue/job.ts";
import type { Bytes } from "../model/token-bytes.ts";
import type { Vocabulary } from "../model/vocabulary.ts";
import type { Prediction, Question } from "../slots/evaluator.ts";
import type { Biases } from "./biases.ts";
import { type Candidate, keepShare, reweigh } from "./candidates.ts";
import type { Mask } from "./constraint.ts";
import { stopWhenUnsure } from "./stop-when-unsure.ts";

export interface Draw {
  token: Token;
  score?: OutputToken;
}

const WHOLE_VOCABULARY = 0;
/** A grammar may rule out the end tokens, which the engine ranks regardless. */
const SPARE_CANDIDATES = 32;

/**
 * Chooses tokens. The engine only ranks candidates, so that one pass can serve every choice of a request,
 * and so that rules which the engine lacks can take part.
 */
export class Sampler {
  readonly #sampling: Sampling;
  readonly #vocabulary: Vocabulary;
  readonly #biases: Biases;
  /** The engine applies no bias to end tokens. */
  readonly #endBias: Map<number, number>;

  /** A request's choices share their predictions. */
  readonly #ranked = new WeakMap<Prediction, Candidate[]>();

  constructor(sampling: Sampling, vocabulary: Vocabulary, biases: Biases) {
    this.#sampling = sampling;
    this.#vocabulary = vocabulary;
    this.#biases = biases;
    this.#endBias = new Map(sampling.logitBias.filter(([token]) => vocabulary.isEnd(token)));
  }

  /** What to ask the engine about the next token, which has to agree with `stem`, or with `mask`. */
  ask(stem: Bytes, penalised: () => Token[], mask?: Mask): Question {
    const { repeatPenalty: penalty, presencePenalty, frequencyPenalty, logitBias } = this.#sampling;
    const penalises = penalty !== 1 || presencePenalty !== 0 || frequencyPenalty !== 0;
    const needed = this.#candidatesNeeded();
    return {
      topK: mask && needed !== WHOLE_VOCABULARY ? (needed ?? 1) + SPARE_CANDIDATES : needed,
      penalties: penalises ? { penalty, presencePenalty, frequencyPenalty } : undefined,
      // A penalty scales the logit, and would scale a lift with it.
      penalised: penalises && stem === "" && !mask?.lifts ? penalised() : [],
      bias: mask?.bias ?? this.#biases.of(stem, logitBias),
    };
  }

  /** No draw means that the answer ends. One seed and position always give the same draw. */
  draw(prediction: Prediction, seed: number, position: number, mask?: Mask): Draw | undefined {
    const ranked =
      this.#ranked.get(prediction) ?? (prediction.probabilities && this.#rank(prediction.probabilities, mask));
    if (ranked) this.#ranked.set(prediction, ranked);
    const token = ranked ? this.#choose(ranked, uniform(seed, position)) : prediction.token;
    if (token === undefined || token === null || this.#vocabulary.isEnd(token)) return undefined;
    const { logprobs } = this.#sampling;
    const chosen = logprobs === undefined ? undefined : ranked?.find((candidate) => candidate.token === token);
    if (!ranked || !chosen) return { token };
    const alternatives = ranked.slice(0, logprobs).map((candidate) => this.#score(candidate));
    return { token, score: { ...this.#score(chosen), alternatives } };
  }

  #candidatesNeeded(): number | undefined {
    const { temperature, topK, stopWhenUnsure, ignoreEnd, logprobs } = this.#sampling;
    if (logprobs !== undefined || this.#endBias.size > 0 || (ignoreEnd && topK === 1)) return WHOLE_VOCABULARY;
    return temperature > 0 || stopWhenUnsure || ignoreEnd ? topK : undefined;
  }

  #rank(probabilities: Map<Token, number>, mask: Mask | undefined): Candidate[] {
    const candidates = Array.from(probabilities, ([token, probability]) => ({ token, probability }));
    return reweigh(candidates, ({ token, probability }) =>
      (this.#sampling.ignoreEnd && this.#vocabulary.isEnd(token)) || mask?.allows(token) === false
        ? 0
        : // Where the model all but insists on ending, the chances of what a grammar allows round to nothing.
          (mask ? probability || Number.MIN_VALUE : probability) * Math.exp(this.#endBias.get(token) ?? 0),
    );
  }

  #choose(ranked: Candidate[], chance: number): Token | undefined {
    const { temperature, topK, topP, minP } = this.#sampling;
    const best = ranked[0]?.probability ?? 1;
    let left = keepShare(reweigh(ranked.slice(0, topK || undefined)), topP);
    left = reweigh(left.filter((_, rank) => (ranked[rank]?.probability ?? 0) >= minP * best));
    if (temperature > 0) {
      const top = left[0]?.probability ?? 1;
      left = reweigh(left, ({ probability }) => (probability / top) ** (1 / temperature));
    }
    if (this.#sampling.stopWhenUnsure) left = stopWhenUnsure(left, this.#vocabulary);
    return keepShare(left, temperature === 0 ? 0 : chance).at(-1)?.token;
  }

  #score({ token, probability }: Candidate): ScoredPiece {
    return { id: token, bytes: [...this.#vocabulary.spell(token)], logprob: Math.log(probability) };
  }
}

function uniform(seed: number, position: number): number {
  return hash("sha1", `${seed} ${position}`, "buffer").readUInt32BE() / 2 ** 32;
}
