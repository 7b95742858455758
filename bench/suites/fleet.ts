import { midfillFleet, peerFleet } from "../servers/fleets.ts";
import { midfill } from "../servers/midfill.ts";
import { chatting, flooding } from "../workloads/crowding.ts";
import { teamTyping } from "../workloads/fleet.ts";
import type { Suite } from "./row.ts";

/** Several servers behind a load balancer, which share `--threads` between them. */
export const fleet: Suite = (options) => ({
  typing: { contenders: [peerFleet(options), midfillFleet(options)], workload: () => teamTyping(options) },
  "typing-one-key": {
    contenders: [midfillFleet(options)],
    workload: () => teamTyping({ ...options, sharedKey: true }),
  },
  flood: { contenders: [midfillFleet(options)], workload: () => flooding(options) },
  chat: { contenders: [midfill(options)], workload: () => chatting(options) },
});
