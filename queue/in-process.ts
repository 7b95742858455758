import { JobError } from "./job.ts";
import { type Consumer, type Dispatcher, MAX_QUEUE_WAIT_MS, QUEUE_TIMEOUT_MESSAGE } from "./transport.ts";

/** The queue of `midfill serve`: one consumer, in this process. */
export function inProcessQueue(consumer: Consumer): Dispatcher {
  const waiting = new Set<() => void>();
  let held = 0;

  const takeTurn = (signal: AbortSignal) =>
    new Promise<void>((resolve, reject) => {
      const leave = (settle: () => void) => {
        waiting.delete(start);
        clearTimeout(timer);
        signal.removeEventListener("abort", hangUp);
        settle();
      };
      const start = () => leave(resolve);
      const hangUp = () => leave(() => reject(signal.reason));
      const giveUp = () => leave(() => reject(new JobError("unavailable", QUEUE_TIMEOUT_MESSAGE)));
      const timer = setTimeout(giveUp, MAX_QUEUE_WAIT_MS);
      signal.addEventListener("abort", hangUp);
      waiting.add(start);
    });

  return {
    models: () => [{ card: consumer.card, workers: 1 }],
    async run(_fingerprint, job, emit, signal) {
      signal.throwIfAborted();
      if (held < consumer.capacity) held++;
      else await takeTurn(signal);
      try {
        await consumer.run(job, emit, signal);
      } finally {
        const [next] = waiting;
        if (next) next();
        else held--;
      }
    },
    close: async () => {},
  };
}
