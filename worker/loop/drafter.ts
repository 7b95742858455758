import type { Token } from "node-llama-cpp";
import type { Generation } from "./generation.ts";
import { Average } from "./pace.ts";

const MAX_DRAFT_TOKENS = 8;
/** Longer matches are no better evidence than this. */
const MAX_MATCH_TOKENS = 8;

interface Guess {
  token: Token;
  /** The record of earlier guesses that had the same evidence. */
  odds: Average;
}

export interface Draft {
  /** The guesses that are worth checking. */
  tokens: Token[];
  /** Learns from the tokens that really came, also about the guesses that were left out. */
  learn(drawn: Token[]): void;
}

/** Guesses a generation's next tokens: the typed ones that it has to repeat, then what followed the same code before. */
export class Drafter {
  readonly #oddsByMatch: Average[] = [];

  /** A guess is checked only while its chance of saving a step exceeds `cost`, its price in steps. */
  draft(generation: Generation, cost: number): Draft {
    const guesses = this.#guess(generation).slice(0, Math.min(MAX_DRAFT_TOKENS, generation.roomTokens));
    const tokens: Token[] = [];
    let chance = 1;
    for (const { token, odds } of guesses) {
      chance *= odds.value;
      if (chance <= cost || generation.spec.vocabulary.isEnd(token)) break;
      tokens.push(token);
    }
    const learn = (drawn: Token[]) => {
      for (const [index, { token, odds }] of guesses.slice(0, Math.max(1, drawn.length)).entries()) {
        odds.add(token === drawn[index] ? 1 : 0);
      }
    };
    return { tokens, learn };
  }

  #guess({ spec, drawn, tokens }: Generation): Guess[] {
    const { stem } = spec.prompt;
    const stemLeft = drawn.every((token, index) => token === stem[index]) ? stem.slice(drawn.length) : [];
    const history = [...tokens, ...stemLeft];
    const { next, matched } = longestRepeat(history);
    const repeated = matched > 0 ? history.slice(next, next + MAX_DRAFT_TOKENS) : [];
    return [
      ...stemLeft.map((token) => ({ token, odds: this.#oddsAfter(0) })),
      ...repeated.map((token, index) => ({
        token,
        odds: this.#oddsAfter(Math.min(matched + index, MAX_MATCH_TOKENS)),
      })),
    ];
  }

  /** The stem's tokens count as guesses that nothing matched. */
  #oddsAfter(matchedTokens: number): Average {
    return (this.#oddsByMatch[matchedTokens] ??= new Average(0.5, 4, 100));
  }
}

/** Where the longest earlier occurrence of the ending of `tokens` goes on. The latest one wins a tie. */
function longestRepeat(tokens: Token[]): { next: number; matched: number } {
  let best = { next: 0, matched: 0 };
  for (let next = tokens.length - 1; next > 0 && best.matched < MAX_MATCH_TOKENS; next--) {
    let matched = 0;
    while (matched < Math.min(next, MAX_MATCH_TOKENS) && tokens[next - 1 - matched] === tokens.at(-1 - matched))
      matched++;
    if (matched > best.matched) best = { next, matched };
  }
  return best;
}
