import type { Request, RequestHandler, Response } from "express";
import type { Logger } from "pino";
import { Gauge, Registry } from "prom-client";
import type { Dispatcher } from "../../queue/transport.ts";
import { keyNameOf } from "../access/owner.ts";
import type { Router } from "../routing/router.ts";
import { Activity } from "./activity.ts";
import { registerFleetMetrics } from "./fleet-metrics.ts";
import { describePools, type PoolState } from "./pools.ts";
import { requestMetrics } from "./request-metrics.ts";
import { type Outcome, outcomeOf, startTrace, type Trace } from "./trace.ts";

const LEVEL_OF = { answered: "debug", hung_up: "debug", refused: "info", shed: "warn", failed: "error" } as const;

/** Turns each request's trace into a log line, Prometheus's metrics and the fleet's activity. */
export class Telemetry {
  readonly registry = new Registry();
  readonly activity: Activity;
  readonly pools: () => PoolState[];
  readonly #metrics: ReturnType<typeof requestMetrics>;
  readonly #routes = new Set<string>();
  readonly #underWay = new Set<Trace>();
  readonly #log: Logger;

  constructor(dispatcher: Dispatcher, router: Router, log: Logger) {
    this.#log = log;
    this.activity = new Activity(dispatcher, () => Array.from(this.#underWay, ({ pool }) => pool).filter(Boolean));
    this.pools = () => describePools(dispatcher, router, this.activity);
    this.#metrics = requestMetrics(this.registry, { pool: () => router.poolNames(), route: () => this.#routes });
    registerFleetMetrics(this.registry, this.pools);
    new Gauge({
      name: "midfill_gateway_connected",
      help: "Whether the gateway reaches the queue",
      registers: [this.registry],
      collect() {
        this.set(Number(dispatcher.connected));
      },
    });
  }

  /** Goes ahead of a completion route's other handlers. */
  trace(route: string): RequestHandler {
    this.#routes.add(route);
    return (request, response, next) => {
      const trace = startTrace(request, response);
      this.#underWay.add(trace);
      response.once("close", () => this.#end(trace, route, request, response));
      next();
    };
  }

  countAccepted(pool: string, via: "selected" | "typed"): void {
    this.#metrics.accepted.inc({ pool, via });
    this.activity.count(pool, { accepted: 1 });
  }

  #end(trace: Trace, route: string, request: Request, response: Response): void {
    this.#underWay.delete(trace);
    const { id, pool, kind, error } = trace;
    const outcome = outcomeOf(trace, response);
    const key = keyNameOf(request) ?? "";
    const ms = performance.now() - trace.startedAtMs;
    this.#metrics.requests.inc({ pool, route, outcome });
    this.#metrics.keyRequests.inc({ key });
    if (pool !== "") this.#countLoad(pool, outcome);
    this.#countWork(trace, key);
    if (outcome === "answered") this.#countAnswer(trace, ms);
    // The message of a request's own fault may quote the request.
    const cause = outcome === "refused" ? error?.code : error?.message;
    this.#log[LEVEL_OF[outcome]](
      { requestId: id, route, pool, kind, key, outcome, cause, ms: Math.round(ms) },
      "request",
    );
  }

  #countLoad(pool: string, outcome: Outcome): void {
    if (outcome !== "refused") this.activity.count(pool, outcome === "shed" ? { shed: 1 } : { served: 1 });
  }

  /** Whatever the outcome: many plugins hang up on a stream once they have read enough of it. */
  #countWork({ pool, kind, choices, startedAtMs, firstTextAtMs }: Trace, key: string): void {
    const { firstToken, tokens, keyTokens } = this.#metrics;
    if (firstTextAtMs !== undefined) firstToken.observe({ pool, kind }, (firstTextAtMs - startedAtMs) / 1000);
    // A choice that never ended leaves a hole.
    for (const { usage } of choices.filter(Boolean)) {
      const counts = {
        cached: usage.cachedTokens,
        computed: usage.promptTokens - usage.cachedTokens,
        output: usage.outputTokens,
      };
      for (const [type, count] of Object.entries(counts)) {
        tokens.inc({ pool, type }, count);
        keyTokens.inc({ key, type }, count);
      }
    }
  }

  #countAnswer({ pool, kind, choices: [first], waitMs = 0 }: Trace, ms: number): void {
    const { duration, wait, keystrokes, suggested } = this.#metrics;
    if (!first) return;
    duration.observe({ pool, kind }, ms / 1000);
    wait.observe({ pool, kind }, waitMs / 1000);

    if (kind !== "keystroke") return;
    const { cachedTokens, promptTokens, typedThrough } = first.usage;
    const warm = 2 * cachedTokens >= promptTokens;
    const isNew = typedThrough === 0 && first.text.trim() !== "";
    keystrokes.inc({ pool, cache: warm ? "warm" : "cold" });
    if (isNew) suggested.inc({ pool });
    if (typedThrough === 1) this.countAccepted(pool, "typed");
    this.activity.count(pool, { keystrokes: 1, warm: Number(warm), suggested: Number(isNew) }, ms);
  }
}
