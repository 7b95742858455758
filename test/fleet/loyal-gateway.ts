// Loaded ahead of `midfill gateway`. A fault is meant for one worker, so a stall must not send its job to another.
import { RedisDispatcher } from "../../queue/redis/dispatcher.ts";

const connect = RedisDispatcher.connect.bind(RedisDispatcher);
RedisDispatcher.connect = (url, log) => connect(url, log, { maxWaitMs: 30_000, deadlineMs: 30_000, warmWaitMs: 5_000 });
