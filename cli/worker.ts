import { parseRedisUrl } from "../queue/redis/address.ts";
import { RedisConsumer } from "../queue/redis/consumer.ts";
import { workerMetrics } from "../worker/metrics.ts";
import { startWorker } from "../worker/worker.ts";
import { serveMetrics } from "./metrics-server.ts";
import { closeOnSignal, createLog, dieWhenBroken } from "./process.ts";
import type { SettingsOf } from "./settings.ts";

export async function worker(settings: SettingsOf["worker"]): Promise<void> {
  const log = createLog(settings.logLevel);
  // Ahead of a download that may take minutes.
  parseRedisUrl(settings.redisUrl);
  const model = await startWorker(settings, log);
  const consumer = await RedisConsumer.connect(settings.redisUrl, model, log);
  await serveMetrics(settings, [workerMetrics(model)], () => consumer.connected, log);
  closeOnSignal(log, consumer, model);
  dieWhenBroken(log, model.broken);
  log.info({ pool: model.card.pool }, "worker ready");
}
