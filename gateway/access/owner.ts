import { hash } from "node:crypto";
import type { Request } from "express";
import type { Key } from "./keys-file.ts";

const keyOfRequest = new WeakMap<Request, Key>();

/** What a request shows for a key, in the headers that plugins use. A proxy may have filled one of them with its own. */
export function secretsOf(request: Request): string[] {
  const [, scheme = "", token = ""] =
    /^(?:(bearer|basic)(?:\s+|$))?(.*)$/i.exec(request.get("authorization") ?? "") ?? [];
  // A plugin with no setting for a key can still be given http://user:KEY@host.
  const authorization = /basic/i.test(scheme) ? Buffer.from(token, "base64").toString().split(":") : [token];
  const shown = [...authorization, request.get("x-api-key") ?? "", request.get("api-key") ?? ""];
  // Without a key, llama.vim sends a bare "Bearer" and Continue "Bearer undefined".
  return shown.filter((secret) => secret !== "" && secret !== "undefined");
}

export function acceptKey(request: Request, key: Key): void {
  keyOfRequest.set(request, key);
}

export const keyNameOf = (request: Request): string | undefined => keyOfRequest.get(request)?.name;

/** Whose caches the request may use. A gateway without keys still keeps apart those who show different ones. */
export function ownerOf(request: Request): string {
  return hash("sha256", keyOfRequest.get(request)?.sha256 ?? [...new Set(secretsOf(request))].join(), "base64url");
}

/** Who is typing, for keeping them on one side of a split. Where a key does not tell, the address has to. */
export function editorOf(request: Request): string {
  const key = keyOfRequest.get(request);
  if (key && !key.shared) return key.name;
  const [forwardedFor] = request.get("x-forwarded-for")?.split(",") ?? [];
  return `${ownerOf(request)} ${forwardedFor ?? request.socket.remoteAddress}`;
}
