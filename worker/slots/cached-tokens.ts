import type { Token } from "node-llama-cpp";

/** A KV cache, in a slot or parked. */
export interface CachedTokens {
  readonly owner: string | undefined;
  readonly tokens: readonly Token[];
  /** How many of the first `length` tokens can be kept while the rest is dropped. */
  keepable(length: number): number;
}

export function sharedLength<Item>(a: ArrayLike<Item>, b: ArrayLike<Item>): number {
  const most = Math.min(a.length, b.length);
  let length = 0;
  while (length < most && a[length] === b[length]) length++;
  return length;
}

/** How many of `tokens` the cache saves `owner` from computing. The last one is always computed, for its logits. */
export function reusableLength(cache: CachedTokens, owner: string, tokens: readonly Token[]): number {
  if (cache.owner !== owner) return 0;
  return cache.keepable(Math.min(sharedLength(cache.tokens, tokens), Math.max(0, tokens.length - 1)));
}

/** Computing fewer tokens than this is about as quick as copying a cache. */
export const WORTH_COPYING_TOKENS = 48;

/** A cache that shares only `shared` tokens with its successor holds another place, which its editor may come back to. */
export function isAnotherPlace(length: number, shared: number): boolean {
  return length - shared >= Math.max(WORTH_COPYING_TOKENS, Math.min(length / 2, 512));
}
