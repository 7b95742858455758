import type { Child } from "../support/child.ts";
import type { Sample } from "../support/prometheus.ts";

export const METRICS_FLAGS = ["--metrics-port", "0"];

/** `HOST:PORT` of a process that was started with `METRICS_FLAGS`. */
export async function metricsAddress(child: Child): Promise<string> {
  const [, port] = await child.waitFor(/"port":(\d+),"msg":"serving metrics"/);
  return `127.0.0.1:${port}`;
}

export async function scrape(child: Child) {
  const text = await (await fetch(`http://${await metricsAddress(child)}/metrics`)).text();
  const samples = Array.from(text.matchAll(/^midfill_(\w+)(\{.*\})? (\S+)$/gm), ([, name, labels = "", value]) => ({
    name,
    labels: Object.fromEntries(Array.from(labels.matchAll(/(\w+)="(.*?)"/g), ([, label, held]) => [label, held])),
    value: Number(value),
  }));
  const select = (name: string, labels: Sample["labels"] = {}) =>
    samples.filter(
      (sample) => sample.name === name && Object.entries(labels).every(([key, held]) => sample.labels[key] === held),
    );
  return {
    text,
    samples,
    select,
    /** Of the series that have these labels. Names go without `midfill_`. */
    sum: (name: string, labels?: Sample["labels"]) => select(name, labels).reduce((sum, { value }) => sum + value, 0),
  };
}

/** Does something, and tells how far it moved each metric. */
export async function movedBy<Result>(gateway: Child, act: () => Promise<Result>, requests = 1) {
  const before = await scrape(gateway);
  const result = await act();
  // A request is counted as its response closes, which a client that hangs up does not wait for.
  let after = await scrape(gateway);
  while (after.sum("requests_total") < before.sum("requests_total") + requests) after = await scrape(gateway);
  return {
    result,
    moved: (name: string, labels?: Sample["labels"]) => after.sum(name, labels) - before.sum(name, labels),
  };
}
