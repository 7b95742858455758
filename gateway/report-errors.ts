import type { ErrorRequestHandler } from "express";
import type { Logger } from "pino";
import type { Dialect } from "./dialects/dialect.ts";
import { HttpError, toHttpError } from "./http-error.ts";
import { traceOf } from "./metrics/trace.ts";
import { NoWorker } from "./routing/router.ts";

/** Words a failure in the route's dialect: with its own status, or as the last message of a stream under way. */
export function reportErrors(dialect: Dialect, log: Logger): ErrorRequestHandler {
  return (cause: unknown, _request, response, _next) => {
    if (response.closed) return;
    const known = toHttpError(cause);
    const trace = traceOf(response);
    if (!known) log.error({ err: cause, requestId: trace?.id }, "a request failed");
    const error = known ?? new HttpError("failed", "The gateway failed");
    if (trace) Object.assign(trace, { error }, cause instanceof NoWorker && { pool: cause.pool });
    if (response.headersSent) return void response.end(dialect.framing.frame(dialect.error(error)));
    if (error.retryAfterSeconds !== undefined) response.set("Retry-After", `${error.retryAfterSeconds}`);
    response.status(dialect.status?.(error) ?? error.status).json(dialect.error(error));
  };
}
