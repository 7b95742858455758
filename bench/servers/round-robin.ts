import { once } from "node:events";
import { Agent, createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { cycle } from "../lists.ts";
import { afterProcesses } from "./processes.ts";

/** A load balancer that gives each request to the next of `urls`. Returns its own. */
export async function roundRobin(urls: string[]): Promise<string> {
  const agent = new Agent({ keepAlive: true, timeout: 2000 });
  let requests = 0;
  const server = createServer((incoming, reply) => {
    const { method, headers, url } = incoming;
    const outgoing = request(cycle(urls, requests++) + url, { method, headers, agent }, (response) =>
      response.pipe(reply.writeHead(response.statusCode ?? 502, response.headers)),
    );
    incoming.pipe(outgoing.on("error", () => reply.destroy()));
    reply.on("close", () => reply.writableFinished || outgoing.destroy());
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  afterProcesses(async () => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
