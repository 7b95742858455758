import { Counter, Histogram, type Registry } from "prom-client";
import { OUTCOMES } from "./trace.ts";

const SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 2, 5, 15, 60];

/** The values of a label that are known ahead of any request. */
type Values = () => Iterable<string>;

/** What one gateway counts of its own requests. No label holds anything that a client can choose freely. */
export function requestMetrics(registry: Registry, { pool, route }: { pool: Values; route: Values }) {
  const registers = [registry];
  const counter = <Label extends string>(name: string, help: string, labels: Record<Label, Values>) =>
    new Counter<Label>({
      name: `midfill_${name}_total`,
      help,
      labelNames: Object.keys(labels) as Label[],
      registers,
      // `rate` misses whatever a series starts with, such as a first burst of shed requests. So each starts with zero.
      collect() {
        for (const series of combinations(labels)) this.inc(series, 0);
      },
    });
  const timer = (name: string, help: string) =>
    new Histogram({ name: `midfill_${name}_seconds`, help, labelNames: ["pool", "kind"], buckets: SECONDS, registers });
  const outcome = () => OUTCOMES;
  const type = () => ["cached", "computed", "output"];
  const cache = () => ["warm", "cold"];
  const via = () => ["selected", "typed"];
  const key = () => [];
  return {
    requests: counter("requests", "Completion requests, by how they ended", { pool, route, outcome }),
    duration: timer("request_duration", "From a request's arrival to the end of its answer"),
    firstToken: timer("time_to_first_token", "From a request's arrival to the first token of its answer"),
    wait: timer("queue_wait", "From a request's dispatch to its first step on a device"),
    tokens: counter("tokens", "Prompt tokens that were cached or computed, and output tokens", { pool, type }),
    keystrokes: counter("keystrokes", "Answered keystrokes: warm if half of the prompt was cached", { pool, cache }),
    suggested: counter("suggestions", "New suggestions that were not empty", { pool }),
    accepted: counter("suggestions_accepted", "Suggestions that were selected, or typed through", { pool, via }),
    keyRequests: counter("key_requests", "Completion requests, by the name of their key", { key }),
    keyTokens: counter("key_tokens", "Tokens, by the name of their key", { key, type }),
  };
}

function combinations<Label extends string>(labels: Record<Label, Values>): Partial<Record<Label, string>>[] {
  return Object.entries<Values>(labels).reduce(
    (partial, [name, values]) =>
      partial.flatMap((some) => Array.from(values(), (value) => ({ ...some, [name]: value }))),
    [{}],
  );
}
