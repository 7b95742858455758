import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import type { Server } from "../servers/server.ts";

export interface Call {
  path: string;
  key: string;
  /** A buffer is JSON that was serialised ahead. */
  body: object | Buffer;
}

export class Refusal extends Error {}

// node:http, because fetch itself adds about as much time as the gateway is allowed.
const agent = new Agent({ keepAlive: true, timeout: 2000 });

/** Resolves with the response's head. */
export async function post(server: Server, { path, key, body }: Call, signal?: AbortSignal): Promise<IncomingMessage> {
  const headers = { "content-type": "application/json", authorization: `Bearer ${key}` };
  const outgoing = request(server.url + path, { method: "POST", headers, agent, signal });
  outgoing.end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
  const [response] = (await once(outgoing, "response")) as [IncomingMessage];
  // Later errors reach the caller through the response.
  outgoing.on("error", () => {});
  if (response.statusCode === 200) return response.setEncoding("utf8");
  throw new Refusal(`${server.name} answered ${path} with ${response.statusCode}: ${await text(response)}`);
}

/** The JSON of each server-sent event. */
export async function* events(response: IncomingMessage): AsyncGenerator {
  let pending = "";
  for await (const chunk of response) {
    const lines = (pending + String(chunk)).split("\n");
    pending = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data: {")) yield JSON.parse(line.slice("data: ".length));
  }
}
