import type { EndEvent, OutputToken, TextEvent } from "../../queue/job.ts";
import type { ModelCard } from "../../queue/model-card.ts";
import type { HttpError } from "../http-error.ts";
import type { Inputs } from "../inputs.ts";
import type { Framing } from "./framing.ts";

/** A finished choice. `choice` counts through all the prompts of the request. */
export interface Choice extends Omit<EndEvent, "type"> {
  text: string;
  tokens: number[];
  scores: OutputToken[];
}

export interface Reply {
  id: string;
  createdAt: Date;
  card: ModelCard;
}

/** One request, read: what to run, and how to word the reply. */
export interface Exchange {
  model: string | undefined;
  inputs: Inputs[];
  whole(choices: Choice[], reply: Reply): unknown;
  /** Present when the client asked for a stream. Each function gives the messages to send. */
  stream?: {
    text(event: TextEvent, reply: Reply): unknown[];
    end(choice: Choice, reply: Reply): unknown[];
    last?(choices: Choice[], reply: Reply): unknown[];
  };
}

export interface Dialect {
  framing: Framing;
  /** Throws an `HttpError` that names the field at fault. */
  read(body: unknown): Exchange;
  error(error: HttpError): unknown;
  /** For a dialect whose clients expect another status than the usual one. */
  status?(error: HttpError): number;
}
