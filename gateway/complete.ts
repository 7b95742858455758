import { randomUUID } from "node:crypto";
import type { Request, RequestHandler, Response } from "express";
import type { JobEvent, TextEvent } from "../queue/job.ts";
import type { Dispatcher } from "../queue/transport.ts";
import { ownerOf } from "./access/owner.ts";
import type { Choice, Dialect } from "./dialects/dialect.ts";
import { usesCrLf } from "./line-ends.ts";
import { toTask } from "./params.ts";
import type { Router } from "./routing/router.ts";

export interface Services {
  dispatcher: Dispatcher;
  router: Router;
  /** Refuses a request that may not be served. It needs only the headers. */
  guard: RequestHandler;
  maxTokens: number;
}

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
  const { dispatcher, router, maxTokens } = services;
  const exchange = dialect.read(request.body);
  const { stream } = exchange;
  const card = router.route(exchange.model);
  const jobs = exchange.inputs.map((inputs) => ({
    task: toTask(inputs, card, { stream: stream !== undefined, maxTokens }),
    crLf: inputs.prompt.kind === "fill-in" && usesCrLf(inputs.prompt),
  }));

  const reply = { id: randomUUID(), createdAt: new Date(), card };
  const texts: TextEvent[] = [];
  const choices: Choice[] = [];
  const send = (messages: unknown[] | undefined) => {
    if (messages && !response.writableEnded) writeFrames(response, dialect, messages);
  };
  const receive = (event: JobEvent, firstChoice: number, crLf: boolean) => {
    if (event.type === "tokens") return;
    const choice = firstChoice + event.choice;
    if (event.type === "text") {
      const text = { ...event, choice, text: crLf ? event.text.replace(/\r?\n/g, "\r\n") : event.text };
      texts.push(text);
      send(stream?.text(text, reply));
    } else {
      const finished = { ...event, choice, ...joinTexts(texts.filter((text) => text.choice === choice)) };
      choices[choice] = finished;
      send(stream?.end(finished, reply));
    }
  };

  const owner = ownerOf(request);
  const signal = whileConnected(response);
  await Promise.all(
    jobs.map(({ task, crLf }, index) =>
      dispatcher.run(card.fingerprint, { owner, task }, (event) => receive(event, index * task.choices, crLf), signal),
    ),
  );
  if (!stream) return void response.json(exchange.whole(choices, reply));
  send(stream.last?.(choices, reply));
  response.end(dialect.framing.trailer);
}

/** The headers wait for the first message, so that an earlier failure can still have its own status. */
function writeFrames(response: Response, { framing }: Dialect, messages: unknown[]): void {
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
