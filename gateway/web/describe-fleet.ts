import type { Second, Tallied } from "../metrics/activity.ts";
import type { PoolState } from "../metrics/pools.ts";
import type { Telemetry } from "../metrics/telemetry.ts";
import type { Figures, FleetReport, PoolReport } from "./fleet-report.ts";

const PERIOD_SECONDS = 10;
const PERIODS = 30;
const RATE_SECONDS = 5;

export function describeFleet({ pools, activity }: Telemetry, connected: boolean): FleetReport {
  const describePool = ({ name, card, workers, busySlots, queueDepth }: PoolState): PoolReport => {
    const { served, shed, seconds } = activity.recent(name, RATE_SECONDS);
    return {
      name,
      model: card
        ? {
            name: card.name,
            family: card.family?.name ?? null,
            contextTokens: card.contextTokens,
            markers: card.family?.markers ?? [],
          }
        : null,
      workers: workers
        .map(({ name, card, busySlots }) => ({
          name,
          model: card.name,
          device: card.device,
          slots: card.slots,
          busySlots,
        }))
        .sort((a, b) => a.name.localeCompare(b.name)),
      busySlots,
      waiting: queueDepth,
      servedPerSecond: served / seconds,
      shedPerSecond: shed / seconds,
      ...describeHistory(activity.history, name, Date.now()),
    };
  };
  return { connected, periodSeconds: PERIOD_SECONDS, pools: pools().map(describePool) };
}

/** Periods go by the clock, so a point keeps its value as the plot moves on, whichever gateway is asked. */
export function describeHistory(
  history: Second[],
  pool: string,
  nowMs: number,
): Pick<PoolReport, "periods" | "overall"> {
  const periodOf = (atMs: number) => Math.floor(atMs / 1000 / PERIOD_SECONDS);
  const first = periodOf(nowMs) - PERIODS + 1;
  const periods = Array.from({ length: PERIODS }, (): Tallied[] => []);
  for (const { endedAtMs, pools } of history) {
    const tallied = pools.get(pool);
    if (tallied) periods[periodOf(endedAtMs) - first]?.push(tallied);
  }
  return { periods: periods.map(figuresOf), overall: figuresOf(periods.flat()) };
}

function figuresOf(seconds: Tallied[]): Figures {
  const latenciesMs = new Float64Array(seconds.flatMap(({ latenciesMs }) => latenciesMs)).sort();
  const quantile = (share: number) => latenciesMs[Math.ceil(share * latenciesMs.length) - 1] ?? null;
  const sum = (count: Exclude<keyof Tallied, "latenciesMs">) => seconds.reduce((sum, second) => sum + second[count], 0);
  // A suggestion may be accepted in the period after its own.
  const shareOf = (part: number, whole: number) => (whole > 0 ? Math.min(1, part / whole) : null);
  return {
    medianMs: quantile(0.5),
    p90Ms: quantile(0.9),
    warmShare: shareOf(sum("warm"), sum("keystrokes")),
    acceptedShare: shareOf(sum("accepted"), sum("suggested")),
  };
}
