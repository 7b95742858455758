import { peer } from "../servers/peer.ts";
import { PEER_FLAGS } from "../servers/peer-flags.ts";
import { kernels } from "./kernels.ts";
import type { Suite } from "./row.ts";
import { typing } from "./typing.ts";

/** Tries the peer's candidate flags briefly, on the first row of each kind of load. The winners go in `PEER_FLAGS`. */
export const peerSettings: Suite = (options) => {
  const brief = { ...options, requests: options.requests ?? 12 };
  const rows = Object.values({ ...kernels(brief), ...typing(brief) });
  return Object.fromEntries(
    Object.entries(PEER_FLAGS).flatMap(([load, { candidates }]) => {
      const row = rows.find((candidate) => candidate.load === load);
      return row ? [[load, { ...row, contenders: candidates.map((flags) => peer(options, flags)) }]] : [];
    }),
  );
};
