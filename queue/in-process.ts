import { hostname } from "node:os";
import { Admission, type Admitted, DEFAULT_DEADLINES } from "./admission.ts";
import { hasRoomFor } from "./fairness.ts";
import { Tally } from "./tally.ts";
import type { Consumer, Dispatcher } from "./transport.ts";

/** The queue of `midfill serve`: one consumer, in this process. */
export function inProcessQueue(consumer: Consumer, deadlines = DEFAULT_DEADLINES): Dispatcher {
  const admission = new Admission(deadlines, () => consumer.capacity);
  const waiting = new Map<Admitted, () => void>();
  const held = new Tally();
  const windows = new Map<string, { count: number; endMs: number }>();
  const listeners: ((news: unknown) => void)[] = [];
  const name = hostname();

  function givePlaces(): void {
    for (const [admitted, proceed] of [...waiting].sort(([a], [b]) => a.priority - b.priority)) {
      if (!hasRoomFor(admitted.lane, held, consumer.capacity)) continue;
      waiting.delete(admitted);
      held.add(admitted.lane, 1);
      proceed();
    }
  }

  async function deliver(admitted: Admitted): Promise<void> {
    const { job, lane, emit, signal } = admitted;
    await new Promise<void>((resolve, reject) => {
      waiting.set(admitted, resolve);
      signal.addEventListener("abort", () => waiting.delete(admitted) && reject(signal.reason));
      givePlaces();
    });
    try {
      admitted.start();
      await consumer.run(job, emit, signal);
    } finally {
      held.add(lane, -1);
      givePlaces();
    }
  }

  return {
    connected: true,
    models: () => [{ card: consumer.card, workers: 1 }],
    workers: () => [{ name, card: consumer.card, busySlots: consumer.busySlots ?? 0, warmth: 0 }],
    run: (_fingerprint, job, emit, signal) => admission.run(job, emit, signal, deliver),
    async count(counted, windowMs) {
      const nowMs = performance.now();
      const last = windows.get(counted);
      const window = last && last.endMs > nowMs ? last : { count: 0, endMs: nowMs + windowMs };
      windows.set(counted, window);
      return { count: ++window.count, remainingMs: window.endMs - nowMs };
    },
    tell: (news) => listeners.forEach((listener) => listener(news)),
    onNews: (listener) => void listeners.push(listener),
    close: async () => {},
  };
}
