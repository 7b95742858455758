import type { Listing } from "../catalog.ts";

/** An entry of `GET /v1/models`. `aliases` and `meta` are llama.cpp's additions. */
export function describeModel({ id, pool, contextTokens, fileBytes }: Listing) {
  return {
    id,
    object: "model",
    created: 0,
    owned_by: "midfill",
    aliases: pool && pool !== id ? [pool] : [],
    meta: { n_ctx: contextTokens, size: fileBytes },
  };
}
