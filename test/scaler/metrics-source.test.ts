import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { Registry } from "prom-client";
import { expect, onTestFinished, test } from "vitest";
import { registerFleetMetrics } from "../../gateway/metrics/fleet-metrics.ts";
import { fromGateway, fromPrometheus } from "../../scaler/metrics-source.ts";

async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test("reads a gateway's own page, whatever the pools are called", async () => {
  const odd = 'a"b\\c},pool="d';
  const pool = (name: string, demand: number, workers: object[] = []) => ({
    name,
    demand,
    workers,
    slots: 0,
    busySlots: 0,
    queueDepth: 0,
  });
  const registry = new Registry();
  registerFleetMetrics(registry, () => [
    pool(odd, 2e-7, [{ name: "w", warmth: 3 }]),
    pool("idle", 0),
    pool("lost", Number.NaN),
  ]);
  const page = await registry.metrics();
  expect(await fromGateway(await serve((_, response) => response.end(page)))()).toEqual(
    new Map([
      [odd, { demand: 2e-7, warmth: new Map([["w", 3]]) }],
      ["idle", { demand: 0, warmth: new Map() }],
    ]),
  );
});

test("asks a Prometheus under its path, and passes on its complaint", async () => {
  const url = await serve((request, response) => response.writeHead(400).end(decodeURIComponent(`${request.url}`)));
  await expect(fromPrometheus(`${url}/prom/`, 'job="a"')()).rejects.toThrow(
    /answered 400: \/prom\/api\/v1\/query\?query=max.*\{job="a"\}/,
  );
});
