import { firstCharacters, lastCharacters } from "../../text/cuts.ts";
import { lineStarts, stillCut } from "../../text/still-cut.ts";
import { toBuffer } from "../model/token-bytes.ts";
import type { Vocabulary } from "../model/vocabulary.ts";

/** Bounds how much text is tokenised to fill a budget. Code has three or four. */
const MAX_CHARACTERS_PER_TOKEN = 8;

/** The end of `text`, between `least` and `most` tokens long, from a line start that holds still. */
export function keepEnd(text: string, least: number, most: number, vocabulary: Vocabulary): string {
  const near = lastCharacters(text, most * MAX_CHARACTERS_PER_TOKEN);
  const tokens = vocabulary.tokenize(near);
  if (near === text && tokens.length <= most) return text;
  const startOfLast = (count: number) => text.length - characterCount(tokens.slice(-count), vocabulary);
  const latest = startOfLast(least);
  const breaksIn = (token: number) => vocabulary.bytes(token).match(/\n/g) ?? [];
  const tokenOfBreak = tokens.flatMap((token, index) => breaksIn(token).map(() => index));
  const starts = lineStarts(text, text.length - near.length + 1, latest).map((at, line) => ({
    at,
    offset: tokenOfBreak[line] ?? 0,
  }));
  const cut = stillCut(text, starts, Math.max(1, most - least), startOfLast(most)) ?? latest;
  return lastCharacters(text, text.length - cut);
}

/** The start of `text`, at most `most` tokens long. */
export function keepStart(text: string, most: number, vocabulary: Vocabulary): string {
  const near = firstCharacters(text, most * MAX_CHARACTERS_PER_TOKEN);
  const tokens = vocabulary.tokenize(near);
  return tokens.length <= most ? near : firstCharacters(text, characterCount(tokens.slice(0, most), vocabulary));
}

function characterCount(tokens: number[], vocabulary: Vocabulary): number {
  return toBuffer(vocabulary.bytesOf(tokens)).toString().length;
}
