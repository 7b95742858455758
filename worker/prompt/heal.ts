import type { Token } from "node-llama-cpp";
import type { Vocabulary } from "../model/vocabulary.ts";

const MAX_UNDONE_TOKENS = 4;

/**
 * Token healing. Text that ends inside a word tokenises as no training text did, so the model regenerates its last
 * tokens. Counts back to the first one from which a longer token could reach past the cursor.
 */
export function countTokensToUndo(typed: Token[], vocabulary: Vocabulary): number {
  for (let count = Math.min(MAX_UNDONE_TOKENS, typed.length); count > 0; count--) {
    const stem = vocabulary.bytesOf(typed.slice(-count));
    for (const token of vocabulary.startingWith(stem)) {
      if (vocabulary.bytes(token).length > stem.length) return count;
    }
  }
  return 0;
}
