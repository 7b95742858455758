import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import type { Logger } from "pino";
import type { Dispatcher } from "../queue/transport.ts";
import { createApp } from "./app.ts";
import { Router } from "./routing/router.ts";

export interface GatewaySettings {
  host: string;
  port: number;
  /** Where requests go that name no pool. */
  pool: string;
  maxTokens: number;
}

export interface Gateway {
  url: string;
  /** Stops listening, and waits for the requests under way. */
  close(): Promise<void>;
}

/** Longer than the minute for which proxies keep a connection idle, so that they are the ones to close it. */
const KEEP_ALIVE_MS = 75_000;

export async function startGateway(settings: GatewaySettings, dispatcher: Dispatcher, log: Logger): Promise<Gateway> {
  const { host, port, pool, maxTokens } = settings;
  const router = new Router(dispatcher, pool);
  const app = createApp({ dispatcher, router, guard: (_request, _response, next) => next(), maxTokens }, log);
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, app).listen(port, host);
  await once(server, "listening").catch((cause: Error) => {
    throw new Error(`Cannot listen on ${host}:${port} (${cause.message}). Choose another --port or --host.`, { cause });
  });
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async close() {
      // Closing only drops the connections that are idle at that moment.
      const sweep = setInterval(() => server.closeIdleConnections(), 50);
      await once(server.close(), "close");
      clearInterval(sweep);
    },
  };
}
