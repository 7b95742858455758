import { SimulatedFleet } from "../servers/simulated-fleet.ts";
import { simulatedTeam } from "../workloads/simulation.ts";
import type { Row, Suite } from "./row.ts";

/** Where one Redis becomes the limit. Heartbeats cost the same at any rate, so the busier row comes nearer to it. */
export const simulation: Suite = (options) => {
  const row = (paceMs: number): Row => {
    const fleet = new SimulatedFleet();
    return { contenders: [fleet], workload: () => simulatedTeam(options, fleet, paceMs) };
  };
  return { "250-a-second": row(4_000), "500-a-second": row(2_000) };
};
