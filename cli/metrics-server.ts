import { createServer } from "node:http";
import type { Logger } from "pino";
import { collectDefaultMetrics, Registry } from "prom-client";
import { listen } from "../gateway/listen.ts";

export interface MetricsSettings {
  host: string;
  metricsPort?: number;
}

/** `/metrics` and the probes, on a port of their own that no ingress exposes. It lasts as long as the process. */
export async function serveMetrics(
  { host, metricsPort }: MetricsSettings,
  registries: Registry[],
  isReady: () => boolean,
  log: Logger,
): Promise<void> {
  if (metricsPort === undefined) return;
  const register = Registry.merge(registries);
  collectDefaultMetrics({ register });
  const server = createServer(({ url = "" }, response) => {
    const [path] = url.split("?");
    if (path === "/metrics") {
      register.metrics().then(
        (text) => response.setHeader("Content-Type", register.contentType).end(text),
        (error) => {
          log.error({ err: error }, "could not collect the metrics");
          response.writeHead(500).end();
        },
      );
    } else if (path === "/livez") response.end();
    else if (path === "/readyz") response.writeHead(isReady() ? 200 : 503).end();
    else response.writeHead(404).end();
  });
  log.info({ port: await listen(server, host, metricsPort, "--metrics-port") }, "serving metrics");
}
