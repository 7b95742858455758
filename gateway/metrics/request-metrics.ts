import { Counter, Histogram, type Registry } from "prom-client";

const SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 2, 5, 15, 60];

/** What one gateway counts of its own requests. No label holds anything that a client can choose freely. */
export function requestMetrics(registry: Registry) {
  const registers = [registry];
  const counter = <Label extends string>(name: string, help: string, ...labelNames: Label[]) =>
    new Counter({ name: `midfill_${name}_total`, help, labelNames, registers });
  const timer = (name: string, help: string) =>
    new Histogram({ name: `midfill_${name}_seconds`, help, labelNames: ["pool", "kind"], buckets: SECONDS, registers });
  return {
    requests: counter("requests", "Completion requests, by how they ended", "pool", "route", "outcome"),
    duration: timer("request_duration", "From a request's arrival to the end of its answer"),
    firstToken: timer("time_to_first_token", "From a request's arrival to the first token of its answer"),
    wait: timer("queue_wait", "From a request's dispatch to its first step on a device"),
    tokens: counter("tokens", "Prompt tokens that were cached or computed, and output tokens", "pool", "type"),
    keystrokes: counter("keystrokes", "Answered keystrokes: warm if half of the prompt was cached", "pool", "cache"),
    suggested: counter("suggestions", "New suggestions that were not empty", "pool"),
    accepted: counter("suggestions_accepted", "Suggestions that were selected, or typed through", "pool", "via"),
    keyRequests: counter("key_requests", "Completion requests, by the name of their key", "key"),
    keyTokens: counter("key_tokens", "Tokens, by the name of their key", "key", "type"),
  };
}
