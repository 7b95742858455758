import { LRUCache } from "lru-cache";
import { type LlamaModel, type Token, TokenBias } from "node-llama-cpp";
import type { Bytes } from "../model/token-bytes.ts";
import type { Vocabulary } from "../model/vocabulary.ts";

/** Far beyond any real logit, yet small enough that a 32-bit float keeps the differences between those it lifts. */
const DECISIVE_LOGIT = 200;

/** Makes the engine's token biases, which are its only way to constrain one step. */
export class Biases {
  readonly #model: LlamaModel;
  readonly #vocabulary: Vocabulary;
  // A lone space starts half of a vocabulary, which takes milliseconds to list.
  readonly #byCharacter = new LRUCache<Bytes, TokenBias>({ max: 32 });

  constructor(model: LlamaModel, vocabulary: Vocabulary) {
    this.#model = model;
    this.#vocabulary = vocabulary;
  }

  /** Applies `logitBias`, and allows only the tokens that agree with `stem`. */
  of(stem: Bytes, logitBias: [number, number][]): TokenBias {
    if (stem.length > 1 || logitBias.length > 0) return this.#make(stem, logitBias);
    const bias = this.#byCharacter.get(stem) ?? this.#make(stem, []);
    this.#byCharacter.set(stem, bias);
    return bias;
  }

  /** Leaves no chance to any other token, end tokens included. */
  lifting(tokens: Token[], logitBias: [number, number][]): TokenBias {
    const bias = TokenBias.for(this.#model).set(tokens, { logit: DECISIVE_LOGIT });
    const allowed = new Set(logitBias.length > 0 ? tokens : []);
    for (const [token, logit] of logitBias as [Token, number][]) {
      // What has to come cannot be forbidden.
      if (allowed.has(token)) bias.set(token, { logit: DECISIVE_LOGIT + Math.max(logit, -DECISIVE_LOGIT / 2) });
    }
    return bias;
  }

  /** End tokens keep their chance. */
  sinkingAllBut(tokens: Token[], logitBias: [number, number][]): TokenBias {
    const allowed = new Uint8Array(this.#vocabulary.size);
    for (const token of tokens) allowed[token] = 1;
    const others = [...allowed.keys()].filter((token) => !allowed[token]) as Token[];
    return this.#make("", logitBias).set(others, "never");
  }

  #make(stem: Bytes, logitBias: [number, number][]): TokenBias {
    if (stem !== "") return this.lifting([...this.#agreeingWith(stem)], logitBias);
    const bias = TokenBias.for(this.#model);
    for (const [token, logit] of logitBias) bias.set(token as Token, { logit });
    return bias;
  }

  *#agreeingWith(stem: Bytes): Generator<Token> {
    yield* this.#vocabulary.startingWith(stem);
    for (let length = 1; length < stem.length; length++) {
      const start = stem.slice(0, length);
      const [token] = this.#vocabulary.startingWith(start);
      if (token !== undefined && this.#vocabulary.bytes(token) === start) yield token;
    }
  }
}
