import type { ErrorRequestHandler } from "express";
import type { Logger } from "pino";
import type { Dialect } from "./dialects/dialect.ts";
import { HttpError, toHttpError } from "./http-error.ts";

/** Words a failure in the route's dialect: with its own status, or as the last message of a stream under way. */
export function reportErrors(dialect: Dialect, log: Logger): ErrorRequestHandler {
  return (cause: unknown, _request, response, _next) => {
    if (response.closed) return;
    const known = toHttpError(cause);
    if (!known) log.error({ err: cause }, "a request failed");
    const error = known ?? new HttpError("failed", "The gateway failed");
    if (response.headersSent) return void response.end(dialect.framing.frame(dialect.error(error)));
    if (error.retryAfterSeconds !== undefined) response.set("Retry-After", `${error.retryAfterSeconds}`);
    response.status(dialect.status?.(error) ?? error.status).json(dialect.error(error));
  };
}
