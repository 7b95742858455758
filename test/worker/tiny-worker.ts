import { randomUUID } from "node:crypto";
import { pino } from "pino";
import { afterAll, onTestFinished, vi } from "vitest";
import { parseSettings } from "../../cli/settings.ts";
import type { FillIn, Inputs } from "../../gateway/inputs.ts";
import { toTask } from "../../gateway/params.ts";
import type { EndEvent, JobEvent, Limits } from "../../queue/job.ts";
import type { Layout } from "../../queue/model-card.ts";
import { Slot } from "../../worker/slots/slot.ts";
import { startWorker, type Worker } from "../../worker/worker.ts";
import { type TinyModelOptions, tinyModel } from "../support/tiny-model.ts";

export async function startTinyWorker(flags: string[] = [], model?: TinyModelOptions) {
  const settings = parseSettings("worker", ["--model", await tinyModel(model), "--gpu", "off", ...flags]);
  return startWorker(settings, pino({ enabled: false }));
}

/** A worker for all the tests of a file. A new owner finds it cold. */
export async function sharedWorker(...args: Parameters<typeof startTinyWorker>) {
  const worker = await startTinyWorker(...args);
  afterAll(() => worker.close());
  return worker;
}

export async function ownWorker(...args: Parameters<typeof startTinyWorker>) {
  const worker = await startTinyWorker(...args);
  onTestFinished(() => worker.close());
  return worker;
}

export const newOwner = (): string => randomUUID();

export interface Request extends Partial<Omit<FillIn, "kind">>, Partial<Limits> {
  /** Text or token ids to go on from, in place of a fill-in. */
  plain?: string | number[];
  owner?: string;
  sampling?: Inputs["sampling"];
  choices?: number;
  layout?: Layout;
  stream?: boolean;
  signal?: AbortSignal;
  onText?: () => void;
}

export interface Choice extends EndEvent {
  text: string;
  /** The text, as it was sent. */
  pieces: string[];
  computedTokens: number;
}

/** Every choice of a request: by default a greedy, streamed one of 8 tokens, from an owner never seen before. */
export async function askAll(worker: Worker, request: Request): Promise<Choice[]> {
  const { prefix = "", suffix = "", files = [], plain, owner = newOwner(), sampling = {}, choices = 1 } = request;
  const { maxTokens = 8, stop, maxPredictMs, layout = worker.card.layout, stream = true } = request;
  const inputs: Inputs = {
    prompt: plain ? { kind: "continuation", pieces: [plain] } : { kind: "fill-in", prefix, suffix, files },
    sampling,
    defaultTemperature: 0,
    limits: { stop, maxPredictMs },
    choices,
    returnPrompt: true,
  };
  const task = toTask(inputs, { ...worker.card, layout }, { stream, maxTokens });
  const sent = Array.from({ length: choices }, (): string[] => []);
  const ended: Choice[] = [];
  const receive = (event: JobEvent) => {
    if (event.type !== "text" && event.type !== "end") return;
    const pieces = sent[event.choice] ?? [];
    if (event.type === "text") {
      pieces.push(event.text);
      request.onText?.();
    } else {
      const computedTokens = event.usage.promptTokens - event.usage.cachedTokens;
      ended[event.choice] = { ...event, pieces, text: pieces.join(""), computedTokens };
    }
  };
  await worker.run({ owner, task }, receive, request.signal ?? new AbortController().signal);
  return ended;
}

export const ask = async (worker: Worker, request: Request) => (await askAll(worker, request))[0] as Choice;

/** A request that runs until it is hung up on. Resolves once it is writing. */
export async function startEndless(worker: Worker, request: Request) {
  const connection = new AbortController();
  let texts = 0;
  let outcome: Promise<unknown> | undefined;
  await new Promise<void>((resolve, reject) => {
    const onText = () => {
      texts++;
      resolve();
    };
    outcome = ask(worker, { maxTokens: Infinity, ...request, signal: connection.signal, onText }).catch(reject);
  });
  const hangUp = async () => {
    connection.abort();
    await outcome;
  };
  onTestFinished(hangUp);
  return { hangUp, texts: () => texts };
}

export async function tokenize(worker: Worker, text: string): Promise<number[]> {
  const tokens: number[] = [];
  const task = { kind: "tokenize", text, addBos: false, parseMarkers: true } as const;
  const receive = (event: JobEvent) => event.type === "tokens" && tokens.push(...event.pieces.map(({ id }) => id));
  await worker.run({ owner: newOwner(), task }, receive, new AbortController().signal);
  return tokens;
}

export interface Evaluation {
  slot: number;
  tokens: number[];
}

/** Records what the engine is given, until the test ends. Evaluations that are in flight together make one step. */
export function watchEngine(onEvaluation?: () => void) {
  const steps: Evaluation[][] = [];
  const { evaluate } = Object.getOwnPropertyDescriptors(Slot.prototype);
  let inFlight = 0;
  const spy = vi.spyOn(Slot.prototype, "evaluate").mockImplementation(async function (this: Slot, input) {
    if (inFlight++ === 0) steps.push([]);
    steps.at(-1)?.push({ slot: this.id, tokens: input.tokens });
    onEvaluation?.();
    try {
      return await evaluate.value?.call(this, input);
    } finally {
      inFlight--;
    }
  });
  onTestFinished(() => spy.mockRestore());
  return { steps, tokens: () => steps.flat().flatMap(({ tokens }) => tokens) };
}
