import { startGateway } from "../gateway/gateway.ts";
import { RedisDispatcher } from "../queue/redis/dispatcher.ts";
import { closeOnSignal, createLog } from "./process.ts";
import type { SettingsOf } from "./settings.ts";

export async function gateway(settings: SettingsOf["gateway"]): Promise<void> {
  const log = createLog(settings.logLevel);
  const dispatcher = await RedisDispatcher.connect(settings.redisUrl, log);
  const server = await startGateway(settings, dispatcher, log);
  closeOnSignal(log, server, dispatcher);
  console.log(`Midfill is listening at ${server.url}`);
}
