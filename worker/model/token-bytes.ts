import type { GgufMetadata } from "node-llama-cpp";
import { SPOKEN_MARKERS } from "../../chat/tool-formats.ts";

/** UTF-8 with one byte in each character, since a token may end in the middle of a character. */
export type Bytes = string;

export const toBytes = (text: string): Bytes => Buffer.from(text).toString("latin1");
export const toBuffer = (bytes: Bytes): Buffer => Buffer.from(bytes, "latin1");

export const TokenType = { normal: 1, control: 3, userDefined: 4, byte: 6 } as const;

/** The ids of the tokens that were added to a vocabulary, by their spelling. */
export function specialTokensOf({ tokens, token_type }: GgufMetadata["tokenizer"]["ggml"]): Map<string, number> {
  const isSpecial = (id: number) =>
    token_type?.[id] === TokenType.control || token_type?.[id] === TokenType.userDefined;
  return new Map([...tokens.entries()].filter(([id]) => isSpecial(id)).map(([id, spelling]) => [spelling, id]));
}

// Byte-level BPE spells a printable byte as itself, and the others, in order, as the code points from 256.
const UNPRINTABLE_BYTES = Array.from({ length: 256 }, (_, byte) => byte).filter(
  (byte) => byte <= 0x20 || (byte >= 0x7f && byte <= 0xa0) || byte === 0xad,
);

/**
 * What a token writes, from its spelling in the GGUF. The engine's own detokeniser is no use for code:
 * on several vocabularies it removes the space ahead of punctuation.
 */
export function bytesOfToken(spelling: string, type: number, byteLevel: boolean): Bytes {
  if (type === TokenType.byte) return String.fromCharCode(Number.parseInt(spelling.slice(3, 5), 16));
  if (type === TokenType.userDefined || (type === TokenType.control && SPOKEN_MARKERS.test(spelling)))
    return toBytes(spelling);
  if (type !== TokenType.normal) return "";
  if (!byteLevel) return toBytes(spelling.replaceAll("▁", " "));
  return spelling.replace(/[\u0100-\u{10ffff}]/gu, (character) => {
    const byte = UNPRINTABLE_BYTES[character.charCodeAt(0) - 0x100];
    return byte === undefined ? toBytes(character) : String.fromCharCode(byte);
  });
}
