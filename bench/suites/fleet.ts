import { midfillFleet, peerFleet } from "../servers/fleets.ts";
import { midfill } from "../servers/midfill.ts";
import type { Contender } from "../servers/server.ts";
import { ALONE, chatting, flooding } from "../workloads/crowding.ts";
import { teamTyping } from "../workloads/fleet.ts";
import type { Suite } from "./row.ts";

const twice = (contender: Contender) => [ALONE, "crowded"].map((name) => ({ ...contender, name }));

/** Several servers behind a load balancer, which share `--threads` between them. */
export const fleet: Suite = (options) => ({
  typing: { contenders: [peerFleet(options), midfillFleet(options)], workload: () => teamTyping(options) },
  "typing-one-key": {
    contenders: [midfillFleet(options)],
    workload: () => teamTyping({ ...options, sharedKey: true }),
  },
  flood: { contenders: twice(midfillFleet(options)), workload: () => flooding(options) },
  chat: { contenders: twice(midfill(options, { chats: true })), workload: () => chatting(options) },
});
