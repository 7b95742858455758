// `midfill worker`, which also answers any request on `--port` with what it holds. That flag comes last.
import { createServer } from "node:http";
import { createLog } from "../../cli/process.ts";
import { parseSettings } from "../../cli/settings.ts";
import { RedisConsumer } from "../../queue/redis/consumer.ts";
import type { RunJob } from "../../queue/transport.ts";
import { startWorker } from "../../worker/worker.ts";

export interface WorkerCounts {
  unfinishedJobs: number;
  busySlots: number;
}

const settings = parseSettings("worker", process.argv.slice(2, -2));
const log = createLog(settings.logLevel);
const worker = await startWorker(settings, log);

let unfinishedJobs = 0;
const run: RunJob = (...job) => {
  unfinishedJobs++;
  return worker.run(...job).finally(() => unfinishedJobs--);
};
await RedisConsumer.connect(settings.redisUrl, { card: worker.card, capacity: worker.capacity, run }, log);

createServer((_request, response) => {
  response.end(JSON.stringify({ unfinishedJobs, busySlots: worker.busySlots } satisfies WorkerCounts));
}).listen(Number(process.argv.at(-1)), "127.0.0.1");
