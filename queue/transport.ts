import type { Job, JobEvent } from "./job.ts";
import type { ModelCard } from "./model-card.ts";

/**
 * Runs a job, reporting its events in order. Resolves after the last one, or rejects with a `JobError`.
 * Once `signal` aborts, the work stops and the promise rejects with the signal's reason.
 */
export type RunJob = (job: Job, emit: (event: JobEvent) => void, signal: AbortSignal) => Promise<void>;

export interface KnownModel {
  card: ModelCard;
  /** 0 for a pool's last model once its workers are gone. */
  workers: number;
}

/** The gateway's end of the queue. */
export interface Dispatcher {
  models(): KnownModel[];
  run(fingerprint: string, ...job: Parameters<RunJob>): Promise<void>;
  close(): Promise<void>;
}

/** What a worker offers to the queue. */
export interface Consumer {
  card: ModelCard;
  /** How many jobs it holds at once. */
  capacity: number;
  run: RunJob;
}

/** How long a job may wait for a worker to take it. */
export const MAX_QUEUE_WAIT_MS = 30_000;
export const QUEUE_TIMEOUT_MESSAGE = `Every worker stayed busy for ${MAX_QUEUE_WAIT_MS / 1000} s`;
