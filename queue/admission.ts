import { hasRoomFor, Priorities } from "./fairness.ts";
import { isKeystroke, type Job, JobError, type JobEvent } from "./job.ts";
import { Tally } from "./tally.ts";
import { OverShare } from "./transport.ts";

/** For a keystroke. Other jobs get `PATIENCE` times as long. */
export interface Deadlines {
  /** Until a worker takes the job. */
  maxWaitMs: number;
  /** From then until its first event, and from one event to the next. */
  deadlineMs: number;
}

export const DEFAULT_DEADLINES: Deadlines = { maxWaitMs: 2_000, deadlineMs: 30_000 };
const PATIENCE = 10;
/** At one gateway, beyond what the workers can hold. */
export const MAX_WAITING_JOBS = 256;

/** A job that has been let in, as a transport sees it. */
export interface Admitted {
  job: Job;
  priority: number;
  /** Aborts on a hang-up or a missed deadline. */
  signal: AbortSignal;
  /** Says that a worker has taken the job. */
  start: () => void;
  emit: (event: JobEvent) => void;
}

/** The way into either transport: it bounds the queue, ranks each job, and holds it to its deadlines. */
export class Admission {
  readonly priorities = new Priorities();
  readonly #deadlines: Deadlines;
  readonly #workerPlaces: () => number;
  readonly #underWay = new Tally();

  constructor(deadlines: Deadlines, workerPlaces: () => number) {
    this.#deadlines = deadlines;
    this.#workerPlaces = workerPlaces;
  }

  async run(
    job: Job,
    emit: (event: JobEvent) => void,
    signal: AbortSignal,
    deliver: (admitted: Admitted) => Promise<void>,
  ): Promise<void> {
    signal.throwIfAborted();
    const { owner } = job;
    if (!hasRoomFor(owner, this.#underWay, this.#workerPlaces() + MAX_WAITING_JOBS)) {
      throw this.#underWay.of(owner) > 0 ? new OverShare() : new JobError("unavailable", "The queue is full");
    }

    const stop = new AbortController();
    const hangUp = () => stop.abort(signal.reason);
    const giveUpAfter = (keystrokeMs: number, problem: string) => {
      const ms = keystrokeMs * (isKeystroke(job.task) ? 1 : PATIENCE);
      return setTimeout(() => stop.abort(new JobError("unavailable", `${problem} for ${ms / 1000} s`)), ms);
    };
    let deadline = giveUpAfter(this.#deadlines.maxWaitMs, "Every worker stayed busy");
    const { priority, stopWaiting, release } = this.priorities.take(job);
    this.#underWay.add(owner, 1);
    signal.addEventListener("abort", hangUp);
    try {
      await deliver({
        job,
        priority,
        signal: stop.signal,
        start: () => {
          stopWaiting();
          clearTimeout(deadline);
          deadline = giveUpAfter(this.#deadlines.deadlineMs, "The worker gave no answer");
        },
        emit: (event) => {
          deadline.refresh();
          emit(event);
        },
      });
    } finally {
      signal.removeEventListener("abort", hangUp);
      this.#underWay.add(owner, -1);
      release();
      clearTimeout(deadline);
    }
  }
}
