// A worker with no model, on the Redis that the argument names. It answers at once, leaving only the gateway to time.
import { pino } from "pino";
import { RedisConsumer } from "../../queue/redis/consumer.ts";
import { answerAtOnce, card } from "../servers/no-model.ts";

const [, , url = ""] = process.argv;
await RedisConsumer.connect(url, { card, capacity: card.slots, run: answerAtOnce }, pino());
