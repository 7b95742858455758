import { once } from "node:events";
import { createServer } from "node:http";
import { isIPv6 } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import type { Dispatcher } from "../queue/transport.ts";
import { type AccessSettings, checkExposure } from "./access/exposure.ts";
import { keyGuard, keylessGuard } from "./access/guard.ts";
import { Keyring } from "./access/keyring.ts";
import { createApp } from "./app.ts";
import { listen } from "./listen.ts";
import { Telemetry } from "./metrics/telemetry.ts";
import type { Split } from "./routing/aliases.ts";
import { Router } from "./routing/router.ts";

export interface GatewaySettings extends AccessSettings {
  port: number;
  /** The pool or alias of requests that name none. */
  pool: string;
  /** The same for chat. */
  chatPool?: string;
  aliases?: Map<string, Split>;
  maxTokens: number;
}

export interface Gateway {
  url: string;
  metrics: Registry;
  isReady: () => boolean;
  /** Says that it is not ready, and goes on serving until the load balancer has taken the hint. */
  leaveRotation(): Promise<void>;
  /** Stops listening, and waits for the requests under way. */
  close(): Promise<void>;
}

/** Longer than the minute for which proxies keep a connection idle, so that they are the ones to close it. */
const KEEP_ALIVE_MS = 75_000;
/** A gateway that has had no request for this long is out of rotation. */
const QUIET_MS = 500;
const MAX_LEAVING_MS = 5_000;

export async function startGateway(settings: GatewaySettings, dispatcher: Dispatcher, log: Logger): Promise<Gateway> {
  const { host, port, pool, chatPool, aliases, maxTokens, keysFile, access } = settings;
  await checkExposure(settings);
  const keyring = keysFile ? await Keyring.open(keysFile, log) : undefined;
  const guard = keyring ? keyGuard(keyring, dispatcher) : keylessGuard({ anyHost: access === "open" });
  let leaving = false;
  let lastRequestMs = -Infinity;
  const isReady = () => dispatcher.connected && !leaving;
  const router = new Router(dispatcher, pool, aliases, chatPool);
  const telemetry = new Telemetry(dispatcher, router, log);
  const app = createApp({ dispatcher, router, telemetry, guard, isReady, maxTokens }, log);

  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    if (request.method === "POST") lastRequestMs = performance.now();
    // A connection that is closed while idle may cross with the client's next request. One that ends with a reply cannot.
    if (leaving) response.setHeader("Connection", "close");
    app(request, response);
  });
  const boundPort = await listen(server, host, port, "--port or --host").catch((error: unknown) => {
    keyring?.close();
    throw error;
  });

  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${boundPort}`,
    metrics: telemetry.registry,
    isReady,
    async leaveRotation() {
      leaving = true;
      const latestMs = performance.now() + MAX_LEAVING_MS;
      while (performance.now() < Math.min(latestMs, lastRequestMs + QUIET_MS)) await sleep(50);
    },
    async close() {
      keyring?.close();
      telemetry.activity.close();
      // Closing only drops the connections that are idle at that moment.
      const sweep = setInterval(() => server.closeIdleConnections(), 50);
      await once(server.close(), "close");
      clearInterval(sweep);
    },
  };
}
