import { InspectedFleet } from "../servers/inspected.ts";
import { growth, hangUps } from "../workloads/soak.ts";
import type { Row, Suite } from "./row.ts";

/** Whether anything piles up, with the number of requests or with their size. It runs the tests' tiny model. */
export const soak: Suite = (options) => {
  const row = (workload: typeof hangUps): Row => {
    const fleet = new InspectedFleet(options);
    return { contenders: [fleet], workload: () => workload(options, fleet) };
  };
  return { "hang-ups": row(hangUps), growth: row(growth) };
};
