import type { LlamaContextSequence, SequenceEvaluateOptions, Token, TokenBias } from "node-llama-cpp";

/** What to find out about the token that comes next. */
export interface Question {
  /** Rank this many candidates, or all for 0. Without it, only name the likeliest. */
  topK?: number;
  penalties?: { penalty: number; presencePenalty: number; frequencyPenalty: number };
  penalised: Token[];
  bias: TokenBias;
}

export interface Prediction {
  token?: Token | null;
  probabilities?: Map<Token, number>;
}

/** Tokens to append. The question is about what follows them. */
export interface Input {
  tokens: Token[];
  question?: Question;
}

/** The engine's sampler holds a token, a logit and a probability for each entry of the vocabulary. */
const SAMPLER_BYTES_PER_TOKEN = 12;

/** Appends tokens to one of the engine's sequences. Calls made in one turn of the event loop share a pass. */
export class Evaluator {
  readonly #sequence: LlamaContextSequence;
  /** Sorts a batch by ascending sequence, the only order in which the engine keeps it in one pass. */
  readonly #order: { evaluationPriority: SequenceEvaluateOptions["evaluationPriority"] };
  readonly #samplerBytes: number;
  #steps: { settings: string; question: Question; iterator: AsyncGenerator<Prediction, void, Token[]> } | undefined;

  constructor(id: number, sequence: LlamaContextSequence) {
    this.#sequence = sequence;
    this.#order = { evaluationPriority: -id as SequenceEvaluateOptions["evaluationPriority"] };
    this.#samplerBytes = sequence.model.fileInfo.metadata.tokenizer.ggml.tokens.length * SAMPLER_BYTES_PER_TOKEN;
  }

  async evaluate({ tokens, question }: Input): Promise<Prediction | undefined> {
    if (question) return this.#step(tokens, question);
    this.#countSampler();
    await this.#sequence.controlledEvaluate(tokens, this.#order);
    return undefined;
  }

  /** Lets go of the generator, and so of the tokens that it holds. */
  reset(): void {
    void this.#steps?.iterator.return();
    this.#steps = undefined;
  }

  /** The engine's generator keeps its sampler, which costs milliseconds to make. So one serves step after step. */
  async #step(tokens: Token[], question: Question): Promise<Prediction> {
    const settings = JSON.stringify([question.topK, question.penalties]);
    if (this.#steps?.settings !== settings) {
      this.reset();
      this.#countSampler();
      const options = {
        ...optionsFor(question, () => this.#steps?.question ?? question),
        ...this.#order,
        yieldEogToken: true,
      };
      const iterator = this.#sequence.evaluateWithMetadata(
        tokens,
        { probabilities: question.topK !== undefined },
        options,
      );
      this.#steps = { settings, question, iterator };
    }
    this.#steps.question = question;
    const { value } = await this.#steps.iterator.next(tokens);
    if (!value) throw new Error("The engine predicted nothing");
    return value;
  }

  /**
   * The garbage collector cannot see how large a used sampler is, and lets a gigabyte of them pile up.
   * An untouched buffer of the same size makes it collect in time.
   */
  #countSampler(): void {
    Buffer.allocUnsafeSlow(this.#samplerBytes);
  }
}

/** The engine reads the bias and the penalised tokens anew at each step, from `current`. */
function optionsFor({ topK, penalties }: Question, current: () => Question) {
  return {
    ...(topK !== undefined && { temperature: 1, topP: 1, topK }),
    repeatPenalty: penalties && { ...penalties, punishTokens: () => current().penalised },
    tokenBias: () => current().bias,
  };
}
