import type { FailureCode, Job, JobEvent } from "../job.ts";
import type { ModelCard } from "../model-card.ts";

/**
 * BullMQ decides which worker gets which job, but what it stores is only this ticket. The prompt follows by pub/sub once
 * a worker has claimed it, so no source code is ever in Redis's keys, snapshots or logs of writes.
 */
export interface Ticket {
  gateway: string;
}

export type ToGateway =
  | { type: "claim"; id: string; worker: string }
  | { type: "event"; id: string; event: JobEvent }
  | { type: "done"; id: string }
  | { type: "error"; id: string; code: FailureCode; message: string };

export type ToWorker = { type: "job"; id: string; job: Job } | { type: "cancel"; id: string };

export interface Heartbeat {
  worker: string;
  card: ModelCard;
  /** It finishes the jobs that it holds, and takes no more. */
  draining: boolean;
}

export const HEARTBEAT_MS = 400;
/** A worker that has been silent for this long is taken for dead. */
export const SILENCE_MS = 3_000;

export const names = {
  /** A hash of each pool's latest card. */
  cards: "cards",
  heartbeats: "heartbeats",
  /** A new gateway asks every worker for a heartbeat. */
  rollCall: "roll-call",
  wake: (fingerprint: string) => `wake:${fingerprint}`,
  inbox: (process: string) => `inbox:${process}`,
};
