import { type Job, JobError, type JobEvent } from "./job.ts";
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

export interface KnownWorker {
  /** Its host's, which in Kubernetes is its Pod's. */
  name: string;
  card: ModelCard;
  busySlots: number;
  /** How many marks of editors it has seen lately. */
  warmth: number;
}

export interface WindowCount {
  count: number;
  /** Until the count starts over. */
  remainingMs: number;
}

/** The gateway's end of the queue. */
export interface Dispatcher {
  /** Whether the queue can be reached, workers or none. */
  readonly connected: boolean;
  models(): KnownModel[];
  /** Those that take jobs. */
  workers(): KnownWorker[];
  run(fingerprint: string, ...job: Parameters<RunJob>): Promise<void>;
  /** Adds one to a count that all gateways share, and that lasts for `windowMs`. */
  count(name: string, windowMs: number): Promise<WindowCount>;
  /** Every gateway hears it, this one too. It travels in the clear, so never for source text. */
  tell(news: unknown): void;
  onNews(listener: (news: unknown) => void): void;
  close(): Promise<void>;
}

/** What a worker offers to the queue. */
export interface Consumer {
  card: ModelCard;
  /** How many jobs it holds at once. */
  capacity: number;
  readonly busySlots?: number;
  run: RunJob;
}

/** The job's worker went away. Another may well answer it. */
export class Interrupted extends JobError {
  /** Whether the worker had the job, which may then be what killed it. */
  readonly started: boolean;

  constructor(started: boolean) {
    super("unavailable", "The worker that held this request went away");
    this.started = started;
  }
}

/** The job's owner already has its share of the queue. */
export class OverShare extends JobError {
  constructor() {
    super("unavailable", "This key has too many requests under way");
  }
}
