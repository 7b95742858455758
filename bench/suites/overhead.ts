import { TRANSPORTS } from "../options.ts";
import { gatewayAlone, midfill } from "../servers/midfill.ts";
import { addedLatency, everyRoute, gatewayLoad } from "../workloads/overhead.ts";
import type { Suite } from "./row.ts";

/** What the gateway and the queue cost. */
export const overhead: Suite = (options) => {
  const contenders = TRANSPORTS.map((transport) => midfill(options, { name: `Midfill ${transport}`, transport }));
  return {
    "round-trip": { contenders: [gatewayAlone], workload: () => addedLatency(options, "large", 1000) },
    "added-small": { contenders, workload: () => addedLatency(options, "small") },
    "added-large": { contenders, workload: () => addedLatency(options, "large") },
    "gateway-alone": { contenders: [gatewayAlone], workload: () => gatewayLoad(options) },
    "routes-small": { contenders, workload: () => everyRoute(options, "small") },
    "routes-large": { contenders, workload: () => everyRoute(options, "large") },
  };
};
