import { blaming } from "../grammar/grammar.ts";
import { type FailureCode, JobError } from "../queue/job.ts";
import { OverShare } from "../queue/transport.ts";

export const MAX_BODY_BYTES = 4 * 2 ** 20;

export type ErrorCode = FailureCode | "too_large" | "not_found" | "unauthorized" | "forbidden" | "rate_limited";

const STATUS_OF: Record<ErrorCode, number> = {
  invalid_request: 400,
  context_exceeded: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  too_large: 413,
  rate_limited: 429,
  failed: 500,
  unavailable: 503,
};

/** What a client is told. Each dialect gives it its own shape. */
export class HttpError extends Error {
  readonly code: ErrorCode;
  readonly status: number;
  readonly field: string | undefined;
  /** For the `Retry-After` header. Set on every 429 and 503. */
  readonly retryAfterSeconds: number | undefined;

  constructor(code: ErrorCode, message: string, field?: string, retryAfterSeconds = 1) {
    super(message);
    this.code = code;
    this.status = STATUS_OF[code];
    this.field = field;
    this.retryAfterSeconds = code === "rate_limited" || code === "unavailable" ? retryAfterSeconds : undefined;
  }
}

export function invalidField(field: string, problem: string): HttpError {
  return new HttpError("invalid_request", `Field '${field}': ${problem}`, field);
}

export function blamingField<Result>(field: string, compile: () => Result): Result {
  return blaming((problem) => invalidField(field, problem), compile);
}

/** Nothing for an error that is the gateway's own fault. */
export function toHttpError(error: unknown): HttpError | undefined {
  if (error instanceof HttpError) return error;
  if (error instanceof OverShare) return new HttpError("rate_limited", error.message);
  if (error instanceof JobError) return new HttpError(error.code, error.message);
  const { type, status = 500, message = "" } = error as { type?: string; status?: number; message?: string };
  if (type === "entity.too.large") {
    return new HttpError("too_large", `The body is over the limit of ${MAX_BODY_BYTES / 2 ** 20} MiB`);
  }
  // The parser's own message quotes the body.
  if (type === "entity.parse.failed") {
    const position = / at position \d+/.exec(message)?.[0] ?? "";
    return new HttpError("invalid_request", `The body is not valid JSON${position}`);
  }
  return status < 500 ? new HttpError("invalid_request", `The request could not be read: ${message}`) : undefined;
}
