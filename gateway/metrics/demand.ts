/** What a pool did over some seconds, through all gateways. */
export interface Load {
  seconds: number;
  /** The mean. */
  busySlots: number;
  /** Requests that were answered or hung up on. */
  served: number;
  /** Requests that were turned away, or that expired in the queue. */
  shed: number;
}

/** Demand is the greater of the two windows' figures: the short one sees a rush, and the long one outlasts a scrape. */
export const DEMAND_WINDOWS_SECONDS = [10, 30];

/** How long a request is taken to hold a slot. The bounds keep a long chat from pricing each shed keystroke. */
const SLOT_SECONDS = { least: 0.005, unknown: 0.5, most: 2 };

/**
 * How many workers the load would keep fully busy. Dropping stale keystrokes keeps a queue short under any overload, so
 * each shed request counts for the slot time that it would have had. It is zero only when nobody has asked.
 */
export function demandOf({ seconds, busySlots, served, shed }: Load, slotsPerWorker: number): number {
  const slotSeconds = Math.max(busySlots * seconds, served * SLOT_SECONDS.least);
  const perRequest = served > 0 ? Math.min(slotSeconds / served, SLOT_SECONDS.most) : SLOT_SECONDS.unknown;
  return (slotSeconds + shed * perRequest) / seconds / slotsPerWorker;
}
