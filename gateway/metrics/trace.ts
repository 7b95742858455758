import { randomUUID } from "node:crypto";
import type { Request, Response } from "express";
import type { Kind, Usage } from "../../queue/job.ts";
import type { Choice } from "../dialects/dialect.ts";
import type { HttpError } from "../http-error.ts";

/** `shed` is the fleet's fault: it had no room, or no worker. `refused` is the request's, or its key's. */
export const OUTCOMES = ["answered", "hung_up", "shed", "refused", "failed"] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** What became of one completion request. It holds no text, apart from the choices, which are only counted. */
export interface Trace {
  readonly id: string;
  readonly startedAtMs: number;
  /** Empty until the request has been routed. */
  pool: string;
  kind?: Kind;
  firstTextAtMs?: number;
  /** From the gateway to the first step on the device. */
  waitMs?: number;
  choices: Choice[];
  error?: HttpError;
}

const traces = new WeakMap<Response, Trace>();

/** An ingress's own id is kept, so that its log lines up with ours. */
export function startTrace(request: Request, response: Response): Trace {
  const id = /^[\w-]{8,64}$/.exec(request.get("x-request-id") ?? "")?.[0] ?? randomUUID();
  const trace: Trace = { id, startedAtMs: performance.now(), pool: "", choices: [] };
  response.setHeader("X-Request-Id", id);
  traces.set(response, trace);
  return trace;
}

export const traceOf = (response: Response): Trace | undefined => traces.get(response);

/** As a choice ends. Counting back by the worker's durations needs no common clock. */
export function noteTimes(trace: Trace, usage: Usage, dispatchedAtMs: number): void {
  const firstTokenAtMs = performance.now() - usage.outputMs;
  if (usage.outputTokens > 0) trace.firstTextAtMs ??= firstTokenAtMs;
  trace.waitMs ??= Math.max(0, firstTokenAtMs - usage.promptMs - dispatchedAtMs) + usage.waitMs;
}

export function outcomeOf({ error, pool }: Trace, response: Response): Outcome {
  if (!error) return response.writableEnded ? "answered" : "hung_up";
  if (error.code === "unavailable" || (error.code === "rate_limited" && pool !== "")) return "shed";
  return error.code === "failed" ? "failed" : "refused";
}
