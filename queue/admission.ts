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
/** What one person may have under way: a request of many prompts, or seconds of typing in a plugin that never hangs up. */
export const MAX_JOBS_OF_ONE_USER = 32;

/** A job that has been let in, as a transport sees it. */
export interface Admitted {
  job: Job;
  lane: string;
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
    const giveUp = (problem: string, ms: number) =>
      stop.abort(new JobError("unavailable", `${problem} for ${ms / 1000} s`));
    const { maxWaitMs, deadlineMs } = this.#deadlines;
    const keystroke = isKeystroke(job.task);
    let waits = 0;
    let deadline = setTimeout(() => {
      if (++waits < PATIENCE && (!keystroke || this.#waitsOnlyForItself(owner))) deadline.refresh();
      else giveUp("Every worker stayed busy", waits * maxWaitMs);
    }, maxWaitMs);
    const { lane, priority, stopWaiting, release } = this.priorities.take(job);
    this.#underWay.add(owner, 1);
    signal.addEventListener("abort", hangUp);
    try {
      await deliver({
        job,
        lane,
        priority,
        signal: stop.signal,
        start: () => {
          stopWaiting();
          clearTimeout(deadline);
          const silenceMs = deadlineMs * (keystroke ? 1 : PATIENCE);
          deadline = setTimeout(giveUp, silenceMs, "The worker gave no answer", silenceMs);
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

  /** That is no overload, and shedding the job would help nobody. */
  #waitsOnlyForItself(owner: string): boolean {
    const jobs = this.#underWay.of(owner);
    return jobs > 1 && jobs === this.#underWay.total && jobs <= MAX_JOBS_OF_ONE_USER;
  }
}
