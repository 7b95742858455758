import type { Backlog } from "../fairness.ts";
import { type FailureCode, JOB_FORMAT, type Job, type JobEvent } from "../job.ts";
import type { KnownWorker } from "../transport.ts";

/**
 * BullMQ decides which worker runs which job, and when, but what it stores is only this ticket. The prompt travels by
 * pub/sub, so no source code is ever in Redis's keys, snapshots or logs of writes. The warm worker is sent it along with
 * the ticket, any other once it has claimed the ticket. A job runs only where both have met.
 */
export interface Ticket {
  gateway: string;
  lane: string;
}

export type ToGateway =
  | { type: "claim"; id: string; queue: string; hasJob: boolean }
  | { type: "event"; id: string; event: JobEvent }
  | { type: "done"; id: string }
  | { type: "error"; id: string; code: FailureCode; message: string }
  /** The worker took the gateway for gone, and let the job go. */
  | { type: "dropped"; id: string }
  /** The answer to a roll call. */
  | { type: "warm"; marks: string[] };

export interface JobMessage {
  type: "job";
  id: string;
  format: number;
  lane: string;
  /** It answers a claim, and is not an offer. */
  forClaim: boolean;
  job: Job;
}

export type ToWorker = JobMessage | { type: "cancel"; id: string };

export interface Heartbeat {
  /** How often the sender has lost Redis, and with it every job that it had. */
  outages: number;
}

export interface GatewayHeartbeat extends Heartbeat {
  backlog: Backlog;
}

export interface WorkerHeartbeat extends Heartbeat, KnownWorker {
  format: number;
  capacity: number;
  jobs: number;
  /** It finishes the jobs that it holds, and takes no more. */
  draining: boolean;
}

export const channels = {
  workers: "workers",
  gateways: "gateways",
  placements: "placements",
  news: "news",
  /** A new gateway asks every worker whose caches it holds. */
  rollCall: "roll-call",
  /** A ticket is in this shared queue. */
  wake: (queue: string) => `wake:${queue}`,
};

export const queues = {
  own: (worker: string) => `worker-${worker}`,
  shared: (fingerprint: string) => `model-${fingerprint}-${JOB_FORMAT}`,
};
