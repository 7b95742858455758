import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import type { Request, RequestHandler, Response } from "express";
import { type JobEvent, kindOf, type TextEvent } from "../queue/job.ts";
import type { Dispatcher } from "../queue/transport.ts";
import { editorOf, ownerOf } from "./access/owner.ts";
import type { Choice, Dialect, Exchange, Reply } from "./dialects/dialect.ts";
import { usesCrLf } from "./line-ends.ts";
import type { Telemetry } from "./metrics/telemetry.ts";
import { noteTimes, type Trace, traceOf } from "./metrics/trace.ts";
import { toTask } from "./params.ts";
import { marksOf } from "./routing/marks.ts";
import { withRetries } from "./routing/retry.ts";
import type { Router } from "./routing/router.ts";

export interface Services {
  dispatcher: Dispatcher;
  router: Router;
  telemetry: Telemetry;
  /** Refuses a request that may not be served. It needs only the headers. */
  guard: RequestHandler;
  /** Whether a load balancer should send requests here. */
  isReady: () => boolean;
  maxTokens: number;
}

/** A client that has left this much of its stream unread, or its reply for this long, has stopped reading. */
const MAX_UNREAD_BYTES = 2 ** 20;
const MAX_UNREAD_MS = 30_000;

/** Aborts when the response closes, whether it ended or the client hung up. */
export function whileConnected(response: Response): AbortSignal {
  const connected = new AbortController();
  if (response.closed) connected.abort();
  else response.once("close", () => connected.abort("closed"));
  return connected.signal;
}

/** The one path of every completion: dialect, inputs, task, queue, and back. */
export async function complete(
  dialect: Dialect,
  services: Services,
  request: Request,
  response: Response,
): Promise<void> {
  // Every completion route starts one ahead of its guard.
  const trace = traceOf(response) as Trace;
  const exchange = dialect.read(request.body);
  const { stream } = exchange;
  const send = (messages: unknown[] | undefined) => {
    if (messages && !response.writableEnded) writeFrames(response, dialect, messages);
  };
  const { choices, reply } = await withRetries(
    () => attempt(exchange, services, request, trace, whileConnected(response), send),
    () => !response.headersSent,
  );
  if (stream) {
    send(stream.last?.(choices, reply));
    response.end(dialect.framing.trailer);
  } else response.json(exchange.whole(choices, reply));
  if (response.writableLength > 0) response.setTimeout(MAX_UNREAD_MS);
}

/** Starts from the inputs, because the pool's model may have changed since the last attempt, and its prompts with it. */
async function attempt(
  { model, inputs, stream }: Exchange,
  { dispatcher, router, maxTokens }: Services,
  request: Request,
  trace: Trace,
  connected: AbortSignal,
  send: (messages: unknown[] | undefined) => void,
): Promise<{ choices: Choice[]; reply: Reply }> {
  const editor = editorOf(request);
  const card = inputs[0]?.prompt.kind === "chat" ? router.routeChat(model, editor) : router.route(model, editor);
  trace.pool = card.pool;
  const owner = ownerOf(request);
  const jobs = inputs.map((input) => ({
    task: toTask(input, card, { stream: stream !== undefined, maxTokens }),
    marks: marksOf(input.prompt, owner + card.fingerprint),
    crLf: input.prompt.kind === "fill-in" && usesCrLf(input.prompt),
  }));

  const reply = { id: randomUUID(), createdAt: new Date(), card };
  const texts: TextEvent[] = [];
  const choices: Choice[] = [];
  const dispatchedAtMs = performance.now();
  Object.assign(trace, { choices, kind: jobs[0] && kindOf(jobs[0].task) });
  const receive = (event: JobEvent, firstChoice: number, crLf: boolean) => {
    if (event.type !== "text" && event.type !== "end") return;
    const choice = firstChoice + event.choice;
    if (event.type === "text") {
      const text = { ...event, choice, text: crLf ? event.text.replace(/\r?\n/g, "\r\n") : event.text };
      texts.push(text);
      if (stream) trace.firstTextAtMs ??= performance.now();
      send(stream?.text(text, reply));
    } else {
      const finished = { ...event, choice, ...joinTexts(texts.filter((text) => text.choice === choice)) };
      choices[choice] = finished;
      noteTimes(trace, event.usage, dispatchedAtMs);
      send(stream?.end(finished, reply));
    }
  };

  // When one of a request's prompts fails, the others must not write into the next attempt's reply.
  const wanted = new AbortController();
  setMaxListeners(0, wanted.signal);
  connected.throwIfAborted();
  connected.addEventListener("abort", () => wanted.abort(connected.reason));
  const runs = jobs.map(({ task, marks, crLf }, index) => {
    const emit = (event: JobEvent) => receive(event, index * task.choices, crLf);
    return dispatcher.run(card.fingerprint, { owner, task, marks, requestId: trace.id }, emit, wanted.signal);
  });
  await Promise.all(runs).finally(() => wanted.abort("over"));
  return { choices, reply };
}

/** The headers wait for the first message, so that an earlier failure can still have its own status. */
function writeFrames(response: Response, { framing }: Dialect, messages: unknown[]): void {
  if (response.writableLength > MAX_UNREAD_BYTES) return void response.destroy();
  if (!response.headersSent) {
    // The last one tells nginx not to buffer.
    response.writeHead(200, {
      "Content-Type": framing.contentType,
      "Cache-Control": "no-cache",
      "X-Accel-Buffering": "no",
    });
  }
  response.write(messages.map((message) => framing.frame(message)).join(""));
}

function joinTexts(events: TextEvent[]): Pick<Choice, "text" | "tokens" | "scores"> {
  return {
    text: events.map(({ text }) => text).join(""),
    tokens: events.flatMap(({ tokens }) => tokens),
    scores: events.flatMap(({ scores }) => scores ?? []),
  };
}
