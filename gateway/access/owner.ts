import { hash } from "node:crypto";
import type { Request } from "express";

/** The key that a request shows, in any of the headers that plugins use. Empty when it shows none. */
export function keyOf(request: Request): string {
  // Without a key, llama.vim sends a bare "Bearer" and Continue "Bearer undefined".
  const bearer = request.get("authorization")?.replace(/^Bearer\b\s*(undefined$)?/i, "");
  return bearer || request.get("x-api-key") || request.get("api-key") || "";
}

/** Whose caches the request may use. The key itself never leaves the gateway. */
export function ownerOf(request: Request): string {
  return hash("sha256", keyOf(request), "base64url");
}
