import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Token } from "node-llama-cpp";
import { JobError, type Part, type Prompt } from "../../queue/job.ts";
import type { Vocabulary } from "../model/vocabulary.ts";
import { EXPIRING } from "../retention.ts";
import type { Budget } from "./budget.ts";
import { countTokensToUndo } from "./heal.ts";
import { keepEnd, keepStart } from "./window.ts";

export interface FittedPrompt {
  tokens: Token[];
  /** The last typed tokens, left out of `tokens`: the answer has to start with their bytes. */
  stem: Token[];
  /** The kept code up to the cursor. Absent unless this is a fill-in. */
  lead?: string;
  /** A digest of everything else. While the user types, `lead` grows and this stays. */
  place: string;
  /** Lengths of `tokens` up to which the next keystroke's prompt is likely the same. */
  stableLengths: number[];
  truncated: boolean;
}

/** Bounds the time spent on tokenising files that turn out too large. */
const MAX_TRIED_CHARACTERS_PER_TOKEN = 32;
const LEAST_ANSWER_TOKENS = 16;
const MEMO_CHARACTERS = 4_000_000;

/** Turns a prompt of parts into the tokens that fit. A pure function of the prompt; the memos only save time. */
export class PromptFitter {
  readonly #vocabulary: Vocabulary;
  readonly #budget: Budget;
  readonly #tokenized = memo<Token[]>();
  readonly #windows = memo<{ text: string }>();

  constructor(vocabulary: Vocabulary, budget: Budget) {
    this.#vocabulary = vocabulary;
    this.#budget = budget;
  }

  fit(prompt: Prompt, owner: string): FittedPrompt {
    const { contextTokens } = this.#budget;
    const body = prompt.body.map((part) => this.#window(part, owner));
    const context = this.#fitContext(prompt, owner);
    const runs = joinTexts(body);
    const bos = this.#vocabulary.bos;
    const [first] = runs;
    const bringsItsOwn =
      first && ("tokens" in first || ("marker" in first && this.#vocabulary.marker(first.marker) === bos));
    const tokens = bos === undefined || bringsItsOwn ? [] : [bos];
    append(tokens, context.tokens);

    const stableLengths = [tokens.length];
    let stem: Token[] = [];
    for (const run of runs) {
      const startsDocument = run === runs[0] && context.tokens.length === 0 && this.#vocabulary.startsWithSpace;
      const runTokens = this.#tokensOf(startsDocument && "text" in run ? { text: ` ${run.text}` } : run, owner);
      // Each is a token early: a prompt's last token is always computed, and healing may undo the line break.
      const lastLineStart = runTokens.findLastIndex((token) => this.#vocabulary.bytes(token).includes("\n")) - 1;
      if (roleOf(run) === "typed") stableLengths.push(tokens.length - 1);
      if (leads(run) && lastLineStart > 0) stableLengths.push(tokens.length + lastLineStart);
      if (roleOf(run) === "typed" && run === runs.at(-1)) {
        stem = runTokens.slice(runTokens.length - countTokensToUndo(runTokens, this.#vocabulary));
      }
      append(tokens, runTokens);
    }
    if (tokens.length === 0) tokens.push(this.#vocabulary.documentBreak);
    // Typed lines of rare characters can outgrow their share.
    if (tokens.length + LEAST_ANSWER_TOKENS > contextTokens && context.files.length > 0) {
      return { ...this.fit({ ...prompt, files: context.files.slice(1) }, owner), truncated: true };
    }
    // The engine evaluates at most one token fewer than its context holds.
    if (tokens.length >= contextTokens - 1) {
      const message = `The prompt has ${tokens.length} tokens, and the model's context holds ${contextTokens}`;
      throw new JobError("context_exceeded", message);
    }
    // Keeping to the window is routine. Only a request that the whole context could not have held counts as truncated.
    const uncutTokens = ((tokens.length - context.tokens.length) * lengthOf(prompt.body)) / Math.max(1, lengthOf(body));
    const truncated = context.dropped || uncutTokens > contextTokens;
    tokens.length -= stem.length;

    const rest = [prompt.header, context.files, body.filter((part) => !leads(part))];
    const lead = body.some(leads) ? body.filter(leads).map(textOf).join("") : undefined;
    if (lead === undefined) stableLengths.push(tokens.length - 1);
    return { tokens, stem, lead, place: hash("sha1", JSON.stringify(rest)), stableLengths, truncated };
  }

  #window(part: Part, owner: string): Part {
    if (!("text" in part) || (part.role !== "above" && part.role !== "below")) return part;
    const { above, belowTokens } = this.#budget;
    const { text, role } = part;
    const kept = remember(this.#windows, `${owner}\0${role}\0${text}`, () => ({
      // A copy, since a slice would keep the whole request in memory.
      text: structuredClone(
        role === "above"
          ? keepEnd(text, above.least, above.most, this.#vocabulary)
          : keepStart(text, belowTokens, this.#vocabulary),
      ),
    }));
    return { ...kept, role };
  }

  /** The room for files does not depend on the body, so that a warm-up keeps the same ones as the keystroke after it. */
  #fitContext({ header, files }: Prompt, owner: string): { tokens: Token[]; files: Part[][]; dropped: boolean } {
    const tokensOf = (parts: Part[]) => joinTexts(parts).flatMap((part) => this.#tokensOf(part, owner));
    const tokens = tokensOf(header);
    let room = this.#budget.filesTokens - tokens.length;
    const kept: Part[][] = [];
    let charactersLeft = this.#budget.filesTokens * MAX_TRIED_CHARACTERS_PER_TOKEN;
    for (const file of files.toReversed()) {
      charactersLeft -= lengthOf(file);
      if (charactersLeft < 0) break;
      const { length } = tokensOf(file);
      // A file that could never fit does not take the older ones with it.
      if (length > this.#budget.filesTokens) continue;
      room -= length;
      if (room < 0) break;
      kept.unshift(file);
    }
    for (const file of kept) append(tokens, tokensOf(file));
    return { tokens, files: kept, dropped: kept.length < files.length };
  }

  #tokensOf(part: Part, owner: string): Token[] {
    if ("marker" in part) return [this.#vocabulary.marker(part.marker)];
    if ("tokens" in part) return part.tokens as Token[];
    if (part.role === "typed") return this.#vocabulary.tokenize(part.text);
    return remember(this.#tokenized, `${owner}\0${part.text}`, () => this.#vocabulary.tokenize(part.text));
  }
}

const roleOf = (part: Part) => ("text" in part ? part.role : undefined);
const leads = (part: Part) => roleOf(part) === "above" || roleOf(part) === "typed";
const textOf = (part: Part) => ("text" in part ? part.text : "");
const lengthOf = (parts: Part[]) => parts.reduce((sum, part) => sum + textOf(part).length, 0);

function append(tokens: Token[], more: Token[]): void {
  for (const token of more) tokens.push(token);
}

/** Neighbouring texts are tokenised as one, as they were in training. The run takes the role of its end. */
function joinTexts(parts: Part[]): Part[] {
  const runs: Part[] = [];
  for (const part of parts) {
    const last = runs.at(-1);
    if (last && "text" in last && "text" in part) runs[runs.length - 1] = { ...part, text: last.text + part.text };
    else runs.push(part);
  }
  return runs;
}

function memo<Value extends object>(): LRUCache<string, Value> {
  return new LRUCache({ ...EXPIRING, maxSize: MEMO_CHARACTERS, sizeCalculation: (_, key) => key.length });
}

function remember<Value extends object>(cache: LRUCache<string, Value>, key: string, make: () => Value): Value {
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  return value;
}
