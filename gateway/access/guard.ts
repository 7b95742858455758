import type { Request, RequestHandler } from "express";
import type { Dispatcher } from "../../queue/transport.ts";
import { HttpError } from "../http-error.ts";
import { isLoopback } from "./exposure.ts";
import type { Keyring } from "./keyring.ts";
import { acceptKey, secretsOf } from "./owner.ts";

const MINUTE_MS = 60_000;

/** Lets in requests that show a key and are within its limit. Only a POST counts, so plugins' polling is free. */
export function keyGuard(keyring: Keyring, counter: Pick<Dispatcher, "count">): RequestHandler {
  return async (request, response, next) => {
    const secrets = secretsOf(request);
    const key = secrets.map((secret) => keyring.find(secret)).find(Boolean);
    if (!key) {
      response.set("WWW-Authenticate", "Bearer");
      const problem = secrets.length > 0 ? "The key is not valid" : "A key is needed, as Authorization: Bearer KEY";
      throw new HttpError("unauthorized", problem);
    }
    acceptKey(request, key);
    if (key.requestsPerMinute && request.method === "POST") {
      const { count, remainingMs } = await counter.count(key.name, MINUTE_MS);
      if (count > key.requestsPerMinute) {
        const problem = `This key is limited to ${key.requestsPerMinute} requests a minute`;
        throw new HttpError("rate_limited", problem, undefined, Math.max(1, Math.ceil(remainingMs / 1000)));
      }
    }
    next();
  };
}

/** With no keys, any page in the user's browser could post here, or have its own name resolve here and read the reply. */
export function keylessGuard({ anyHost }: { anyHost: boolean }): RequestHandler {
  return (request, _response, next) => {
    if (isFromAnotherSite(request)) throw new HttpError("forbidden", "A gateway without keys does not serve web pages");
    if (!anyHost && !isLoopback(request.hostname ?? "localhost")) {
      const remedy = "For another name, start it with --keys-file or --access open";
      throw new HttpError("forbidden", `A gateway without keys answers to localhost only. ${remedy}`);
    }
    next();
  };
}

/** An editor's own web views have schemes of their own. "null" is a sandboxed frame or a local file. */
function isFromAnotherSite(request: Request): boolean {
  const origin = request.get("origin") ?? "";
  const host = /^https?:\/\/(.*)/i.exec(origin)?.[1];
  return origin === "null" || (host !== undefined && host !== request.get("host"));
}
