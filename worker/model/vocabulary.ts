import type { LlamaModel, Token } from "node-llama-cpp";
import type { State } from "../../grammar/matcher.ts";
import { literal } from "../../text/patterns.ts";
import { sharedLength } from "../slots/cached-tokens.ts";
import { type Bytes, bytesOfToken, specialTokensOf, TokenType, toBuffer } from "./token-bytes.ts";

const MARKER_SHAPE = /^[<[].+[>\]]$/;
// Gemma has HTML tags as tokens of their own, and read them as such in training.
const HTML_TAG = /^<\/?[a-z0-9]+>$/;

// The engine splits some vocabularies' words with a regular expression that recurses on each character, and a long enough
// word overflows its stack. So a long text goes in by blocks, which end ahead of an unindented line where there is one.
const BLOCK = /[^]{1,8192}(?:$|(?<=\n)(?=\S))|[^]{1,8192}/gu;
const blocksOf = (text: string) => text.match(BLOCK) ?? [];

/** Text to tokens and tokens to bytes, exactly: nothing is added, dropped or taken for a marker. */
export class Vocabulary {
  readonly size: number;
  /** The token that starts every prompt, if the model wants one. */
  readonly bos: Token | undefined;
  /** What comes between two documents: a prompt for the model to start from nothing. */
  readonly documentBreak: Token;
  /** SentencePiece starts a document with a space. */
  readonly startsWithSpace: boolean;
  readonly #model: LlamaModel;
  readonly #markerIds: Map<string, number>;
  readonly #spellings: string[];
  readonly #bytes: Bytes[];
  readonly #ends: Set<number>;
  readonly #sortedByBytes: Token[];
  #packed: ReturnType<typeof pack> | undefined;
  readonly #insideMarker: RegExp | undefined;
  readonly #lineBreakTokens: number;

  /** `markerIds` are the markers that end an answer. */
  constructor(model: LlamaModel, markerIds: Map<string, number>) {
    const { tokens, token_type: types, model: kind } = model.fileInfo.metadata.tokenizer.ggml;
    const ids = tokens.map((_, id) => id as Token);
    this.#model = model;
    this.#markerIds = new Map([...specialTokensOf(model.fileInfo.metadata.tokenizer.ggml), ...markerIds]);
    this.size = tokens.length;
    this.bos = model.tokens.shouldPrependBosToken && model.tokens.bos !== null ? model.tokens.bos : undefined;
    this.documentBreak = model.tokens.bos ?? model.tokens.eos ?? (0 as Token);
    this.#spellings = [...tokens];
    for (const [marker, id] of markerIds) this.#spellings[id] = marker;
    // The engine also counts some ordinary tokens as ends, by their spelling alone: `</s>` in Qwen's vocabulary.
    const endsText = (id: Token) =>
      id === model.tokens.eos || (model.isEogToken(id) && types?.[id] !== TokenType.normal);
    this.#ends = new Set([...markerIds.values(), ...ids.filter(endsText)]);
    this.#bytes = tokens.map((spelling, id) =>
      this.#ends.has(id) ? "" : bytesOfToken(spelling, types?.[id] ?? TokenType.normal, kind === "gpt2"),
    );
    this.#sortedByBytes = ids
      .filter((id) => this.bytes(id) !== "")
      .sort((a, b) => (this.bytes(a) < this.bytes(b) ? -1 : 1));
    const lineBreak = model.tokenize("\n");
    this.#lineBreakTokens = lineBreak.length;
    this.startsWithSpace = this.bytesOf(lineBreak).startsWith(" ");
    // The engine turns these spellings into their tokens even with special tokens off.
    this.#insideMarker = afterFirstCharacterOf(
      tokens.filter(
        (spelling, id) =>
          types?.[id] === TokenType.userDefined &&
          (this.#ends.has(id) || (MARKER_SHAPE.test(spelling) && !HTML_TAG.test(spelling))),
      ),
    );
  }

  marker(spelling: string): Token {
    const id = this.#markerIds.get(spelling);
    if (id === undefined) throw new Error(`The model has no marker ${spelling}`);
    return id as Token;
  }

  isEnd(token: number): boolean {
    return this.#ends.has(token);
  }

  /** Empty for markers and other control tokens. */
  bytes(token: number): Bytes {
    return this.#bytes[token] ?? "";
  }

  bytesOf(tokens: readonly number[]): Bytes {
    return tokens.map((token) => this.bytes(token)).join("");
  }

  /** For people to read: markers are spelt out. */
  spell(token: number): Buffer {
    const bytes = this.bytes(token);
    return bytes ? toBuffer(bytes) : Buffer.from(this.#spellings[token] ?? "");
  }

  tokenize(text: string): Token[] {
    const pieces = this.#insideMarker ? text.split(this.#insideMarker) : [text];
    // A line break takes SentencePiece's automatic space, and merges with nothing.
    return pieces
      .flatMap(blocksOf)
      .flatMap((piece) =>
        this.startsWithSpace
          ? this.#model.tokenize(`\n${piece}`).slice(this.#lineBreakTokens)
          : this.#model.tokenize(piece),
      );
  }

  /** As llama.cpp tokenises for a client that asks it to find the markers. */
  tokenizeWithMarkers(text: string): Token[] {
    return blocksOf(text).flatMap((block) => this.#model.tokenize(block, true));
  }

  /** The tokens whose bytes can all be read from `start`. Tokens that begin alike are read, or ruled out, together. */
  acceptedFrom(start: State, mostBytes: number): Token[] {
    const sorted = this.#sortedByBytes;
    const { shared, lengths, rests } = (this.#packed ??= pack(sorted.map((token) => this.bytes(token))));
    const accepted: Token[] = [];
    const path = [start];
    for (let rank = 0, read = 0, end = 0; rank < sorted.length; rank++) {
      const [from, length] = [shared[rank] as number, lengths[rank] as number];
      end += length - from;
      if (from > read) continue;
      for (read = from; read < length; read++) {
        const state = path[read]?.next(rests[end - length + read] as number);
        if (!state) break;
        path[read + 1] = state;
      }
      if (read === length && length <= mostBytes) accepted.push(sorted[rank] as Token);
    }
    return accepted;
  }

  /** The tokens whose bytes start with `start`, shortest spelling first. */
  *startingWith(start: Bytes): Generator<Token> {
    const sorted = this.#sortedByBytes;
    let low = 0;
    for (let high = sorted.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (this.bytes(sorted[middle] as Token) < start) low = middle + 1;
      else high = middle;
    }
    for (let token = sorted[low]; token !== undefined && this.bytes(token).startsWith(start); token = sorted[++low]) {
      yield token;
    }
  }
}

/** Of each sorted token, what it does not share with the one before. In one buffer, a walk seldom waits for memory. */
function pack(sorted: Bytes[]) {
  const shared = sorted.map((bytes, rank) => sharedLength(bytes, sorted[rank - 1] ?? ""));
  const rests = toBuffer(sorted.map((bytes, rank) => bytes.slice(shared[rank])).join(""));
  return { shared, lengths: sorted.map(({ length }) => length), rests };
}

function afterFirstCharacterOf(spellings: string[]): RegExp | undefined {
  if (spellings.length === 0) return undefined;
  const firsts = [...new Set(spellings.map((spelling) => spelling.charAt(0)))];
  const splits = firsts.map((first) => {
    const rests = spellings.filter((spelling) => spelling.startsWith(first)).map((spelling) => spelling.slice(1));
    return `(?<=${literal(first)})(?=${rests.map(literal).join("|")})`;
  });
  return new RegExp(splits.join("|"));
}
