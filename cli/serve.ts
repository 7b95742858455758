import { checkExposure } from "../gateway/access/exposure.ts";
import { startGateway } from "../gateway/gateway.ts";
import { inProcessQueue } from "../queue/in-process.ts";
import type { Levers } from "../worker/levers.ts";
import { workerMetrics } from "../worker/metrics.ts";
import { startWorker } from "../worker/worker.ts";
import { serveMetrics } from "./metrics-server.ts";
import { closeOnSignal, createLog, dieWhenBroken } from "./process.ts";
import type { SettingsOf } from "./settings.ts";

const EXAMPLES = {
  fillIn: {
    path: "/infill",
    body: { input_prefix: "def mean(values):\n", prompt: "    return ", input_suffix: "\n", n_predict: 32 },
  },
  chat: { path: "/v1/chat/completions", body: { messages: [{ role: "user", content: "What is a closure?" }] } },
};

export async function serve(settings: SettingsOf["serve"], levers?: Partial<Levers>): Promise<void> {
  const log = createLog(settings.logLevel);
  // Ahead of a download that may take minutes.
  await checkExposure(settings);
  const worker = await startWorker(settings, log, levers);
  const gateway = await startGateway(settings, inProcessQueue(worker, settings), log);
  await serveMetrics(settings, [gateway.metrics, workerMetrics(worker)], gateway.isReady, log);
  closeOnSignal(log, gateway, worker);
  dieWhenBroken(log, worker.broken);
  const key = settings.keysFile ? ' -H "Authorization: Bearer $KEY"' : "";
  const { path, body } = EXAMPLES[worker.card.family ? "fillIn" : "chat"];
  console.log(
    `Midfill is ready at ${gateway.url}\n\nOpen that in a browser, or try:\n  curl ${gateway.url}${path}${key} -d '${JSON.stringify(body)}'`,
  );
}
