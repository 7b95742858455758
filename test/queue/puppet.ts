import { pino } from "pino";
import { vi } from "vitest";
import type { Family } from "../../families/family.ts";
import { KNOWN_FAMILIES } from "../../families/known.ts";
import { toTask } from "../../gateway/params.ts";
import type { Job, JobEvent } from "../../queue/job.ts";
import type { ModelCard } from "../../queue/model-card.ts";
import type { Consumer, Dispatcher, RunJob } from "../../queue/transport.ts";

export const quiet = pino({ level: "silent" });

export const CARD: ModelCard = {
  fingerprint: "puppet",
  pool: "default",
  name: "Puppet",
  family: KNOWN_FAMILIES[0] as Family,
  layout: "typed-last",
  stillWindows: true,
  contextTokens: 8192,
  vocabularySize: 100,
  slots: 1,
  device: "none",
  fileBytes: 0,
};

/** A job that goes by the text of its prompt. */
export function jobOf(name: string, { owner = "ada", maxTokens = 16, marks = [] as string[] } = {}): Job {
  const prompt = { kind: "continuation" as const, pieces: [name] };
  const inputs = { prompt, sampling: {}, defaultTemperature: 0, limits: {}, choices: 1 };
  return { owner, marks, task: toTask(inputs, CARD, { stream: true, maxTokens }) };
}

export const textEvent = (text: string): JobEvent => ({ type: "text", choice: 0, text, tokens: [] });

interface Held {
  job: Job;
  signal: AbortSignal;
  emit: (event: JobEvent) => void;
  finish: () => void;
  fail: (error: unknown) => void;
}

/** A worker whose jobs run until the test ends them. */
export class Puppet implements Consumer {
  readonly card: ModelCard;
  readonly capacity: number;
  /** By name, in the order that they came. */
  readonly jobs = new Map<string, Held>();

  constructor(capacity: number, card: Partial<ModelCard> = {}) {
    this.capacity = capacity;
    this.card = { ...CARD, ...card };
  }

  get names(): string[] {
    return [...this.jobs.keys()];
  }

  readonly run: RunJob = (job, emit, signal) =>
    new Promise((finish, fail) => {
      const [part] = job.task.kind === "complete" ? job.task.prompt.body : [];
      this.jobs.set(part && "text" in part ? part.text : "", { job, signal, emit, finish, fail });
      signal.addEventListener("abort", () => fail(signal.reason));
    });

  holding(name: string): Promise<Held> {
    return vi.waitUntil(() => this.jobs.get(name), { interval: 5, timeout: 20_000 });
  }
}

/** `ending` resolves to "done", or to what the job was rejected with. */
export function submit(dispatcher: Dispatcher, job: Job, fingerprint = CARD.fingerprint) {
  const events: JobEvent[] = [];
  const client = new AbortController();
  const ending = dispatcher
    .run(fingerprint, job, (event) => events.push(event), client.signal)
    .then(
      () => "done",
      (error: unknown) => error,
    );
  return { events, ending, hangUp: () => client.abort("hung up") };
}
