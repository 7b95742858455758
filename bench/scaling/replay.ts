import { DEMAND_WINDOWS_SECONDS, demandOf, type Load } from "../../gateway/metrics/demand.ts";
import { DEFAULT_DEADLINES } from "../../queue/admission.ts";
import type { TracedRequest } from "./trace.ts";

/** None of these was measured. */
export const ASSUMED = {
  slots: 8,
  /** Of one worker, which reads one prompt at a time. No prompt is taken to be cached. */
  promptTokensPerSecond: 20_000,
  /** A pass that writes one token in every slot. */
  stepSeconds: 0.01,
  /** From the scaler's decision to the worker's first job. It is paid for. */
  startUpSeconds: 120,
  scrapeSeconds: 15,
};
export type Assumptions = typeof ASSUMED;

/** A request is late if it is shed, or ends this much later than it would on an idle worker. */
export const LATE_SECONDS = 1;

export interface Scrape {
  nowSeconds: number;
  replicas: number;
  demand: number;
  queueLength: number;
}

export interface Rule {
  initial: number;
  replicasAfter(scrape: Scrape): number;
}

export interface Outcome {
  gpuMinutes: number;
  requests: number;
  /** The shed ones included. */
  late: number;
  shed: number;
}

interface Running {
  dueSeconds: number;
  promptTokens: number;
  outputTokens: number;
}

interface Worker {
  readyAtSeconds: number;
  running: Running[];
  /** Passes take turns: a chunk of one prompt, then a token for every answer. */
  decodesNext: boolean;
}

/** Plays a trace against a pool that `rule` sizes, one pass of the workers at a time. */
export function replay(trace: TracedRequest[], rule: Rule, assumed: Assumptions = ASSUMED): Outcome {
  const { slots, promptTokensPerSecond, stepSeconds, startUpSeconds, scrapeSeconds } = assumed;
  const stepsPerSecond = Math.round(1 / stepSeconds);
  const chunkTokens = promptTokensPerSecond * stepSeconds;
  const newWorker = (readyAtSeconds: number): Worker => ({ readyAtSeconds, running: [], decodesNext: false });
  const outcome = { gpuMinutes: 0, requests: trace.length, late: 0, shed: 0 };
  const workers = Array.from({ length: rule.initial }, () => newWorker(0));
  const history: Load[] = [];
  const queue: TracedRequest[] = [];
  let draining: Worker[] = [];
  let arrived = 0;
  let ended = 0;

  function admit(now: number, load: Load): void {
    for (let next = trace[arrived]; next && next.atSeconds <= now; next = trace[++arrived]) queue.push(next);
    for (let first = queue[0]; first; first = queue[0]) {
      const open = workers.filter(({ readyAtSeconds, running }) => readyAtSeconds <= now && running.length < slots);
      const [leastBusy] = open.sort((a, b) => a.running.length - b.running.length);
      const { atSeconds, promptTokens, outputTokens } = first;
      if (leastBusy) {
        const aloneSeconds = promptTokens / promptTokensPerSecond + outputTokens * stepSeconds;
        leastBusy.running.push({ dueSeconds: atSeconds + aloneSeconds + LATE_SECONDS, promptTokens, outputTokens });
      } else if (now - atSeconds >= DEFAULT_DEADLINES.maxWaitMs / 1000) load.shed++;
      else return;
      queue.shift();
    }
  }

  function pass(worker: Worker, now: number, load: Load): void {
    const { running } = worker;
    if (running.length === 0) return;
    load.busySlots += running.length / stepsPerSecond;
    const reading = running.find(({ promptTokens }) => promptTokens > 0);
    const writing = running.filter(({ promptTokens }) => promptTokens <= 0);
    if (reading && !(worker.decodesNext && writing.length > 0)) reading.promptTokens -= chunkTokens;
    else for (const request of writing) request.outputTokens--;
    worker.decodesNext = !worker.decodesNext;
    for (const request of writing.filter(({ outputTokens }) => outputTokens <= 0)) {
      running.splice(running.indexOf(request), 1);
      load.served++;
      if (now > request.dueSeconds) outcome.late++;
    }
  }

  function resize(nowSeconds: number): void {
    const demand = Math.max(...DEMAND_WINDOWS_SECONDS.map((count) => demandOf(sumOf(history.slice(-count)), slots)));
    const replicas = rule.replicasAfter({ nowSeconds, replicas: workers.length, demand, queueLength: queue.length });
    while (workers.length < replicas) workers.push(newWorker(nowSeconds + startUpSeconds));
    draining = [...draining, ...workers.splice(replicas)].filter(({ running }) => running.length > 0);
  }

  for (let second = 0; ended < trace.length; second++) {
    const load = { seconds: 1, busySlots: 0, served: 0, shed: 0 };
    const isIdle = arrived === ended && (trace[arrived]?.atSeconds ?? 0) >= second + 1;
    for (let step = 0; step < stepsPerSecond && !isIdle; step++) {
      const now = second + step * stepSeconds;
      admit(now, load);
      for (const worker of workers) pass(worker, now, load);
      for (const worker of draining) pass(worker, now, load);
    }
    history.push(load);
    ended += load.served + load.shed;
    outcome.shed += load.shed;
    outcome.late += load.shed;
    if (arrived < trace.length) outcome.gpuMinutes += workers.length / 60;
    if (history.length % scrapeSeconds === 0) resize(history.length);
  }
  return outcome;
}

function sumOf(loads: Load[]): Load {
  const total = (name: keyof Load) => loads.reduce((sum, load) => sum + load[name], 0);
  const seconds = total("seconds");
  return { seconds, busySlots: total("busySlots") / seconds, served: total("served"), shed: total("shed") };
}
