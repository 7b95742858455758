import type { ModelCard } from "../../queue/model-card.ts";
import type { Dispatcher, KnownWorker } from "../../queue/transport.ts";
import type { Router } from "../routing/router.ts";
import type { Activity } from "./activity.ts";

/** A pool as the whole fleet sees it. */
export interface PoolState {
  name: string;
  /** Of the model that it runs, or last ran. */
  card: ModelCard | undefined;
  workers: KnownWorker[];
  slots: number;
  busySlots: number;
  /** Requests under way that hold no slot. */
  queueDepth: number;
  /** In workers. */
  demand: number;
}

const MEAN_SECONDS = 5;
/** For a pool that has never had a worker. Any demand at all starts one, which then tells. */
const ASSUMED_SLOTS = 8;

/** None while Redis is out of reach: a gateway that knows nothing must not report an idle fleet. */
export function describePools(dispatcher: Dispatcher, router: Router, activity: Activity): PoolState[] {
  if (!dispatcher.connected) return [];
  const cards = new Map(router.pools().map(({ card }) => [card.pool, card]));
  return router.poolNames().map((name) => {
    const card = cards.get(name);
    const workers = dispatcher.workers().filter((worker) => worker.card.pool === name);
    const { busySlots, underWay } = activity.recent(name, MEAN_SECONDS);
    return {
      name,
      card,
      workers,
      slots: workers.reduce((sum, worker) => sum + worker.card.slots, 0),
      busySlots,
      queueDepth: Math.max(0, underWay - busySlots),
      demand: activity.demand(name, card?.slots ?? ASSUMED_SLOTS),
    };
  });
}
