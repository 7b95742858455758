import { setFlagsFromString } from "node:v8";
import { checkExposure } from "../gateway/access/exposure.ts";
import { startGateway } from "../gateway/gateway.ts";
import { RedisDispatcher } from "../queue/redis/dispatcher.ts";
import { serveMetrics } from "./metrics-server.ts";
import { closeOnSignal, createLog } from "./process.ts";
import type { SettingsOf } from "./settings.ts";

export async function gateway(settings: SettingsOf["gateway"]): Promise<void> {
  // By default V8 lets the heap grow fourfold between collections, and under load nearly all of it is garbage.
  setFlagsFromString("--heap-growing-percent=50");
  const log = createLog(settings.logLevel);
  await checkExposure(settings);
  const dispatcher = await RedisDispatcher.connect(settings.redisUrl, log, settings);
  const server = await startGateway(settings, dispatcher, log);
  await serveMetrics(settings, [server.metrics], server.isReady, log);
  closeOnSignal(log, { close: () => server.leaveRotation() }, server, dispatcher);
  console.log(`Midfill is listening at ${server.url}`);
}
