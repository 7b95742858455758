import { setTimeout as sleep } from "node:timers/promises";
import { Deployments } from "../scaler/deployments.ts";
import { fromGateway, fromPrometheus, type MetricsSource } from "../scaler/metrics-source.ts";
import { Scaler } from "../scaler/scaler.ts";
import { serveMetrics } from "./metrics-server.ts";
import { closeOnSignal, createLog } from "./process.ts";
import type { SettingsOf } from "./settings.ts";

export async function scaler(settings: SettingsOf["scaler"]): Promise<void> {
  const log = createLog(settings.logLevel);
  if (!settings.workingHours && settings.pools.some(({ workingHoursMin }) => workingHoursMin > 0)) {
    throw new Error("A pool has a workingHoursMin. Say when that holds with --working-hours.");
  }
  const scaler = new Scaler(settings, sourceOf(settings), new Deployments(settings.namespace), log);
  await serveMetrics(settings, [scaler.metrics], () => scaler.isReady, log);
  closeOnSignal(log);
  log.info({ pools: settings.pools }, "scaler started");
  for (;;) await Promise.all([scaler.round(), sleep(settings.intervalSeconds * 1000)]);
}

function sourceOf({ prometheusUrl, prometheusSelector, gatewayMetricsUrl }: SettingsOf["scaler"]): MetricsSource {
  if (prometheusUrl) return fromPrometheus(prometheusUrl, prometheusSelector);
  if (gatewayMetricsUrl) return fromGateway(gatewayMetricsUrl);
  throw new Error("Say where the metrics are, with --prometheus-url or --gateway-metrics-url.");
}
