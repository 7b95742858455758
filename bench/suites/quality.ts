import { midfill } from "../servers/midfill.ts";
import { bestPeer, suffixFirstPeer } from "../servers/peer-flags.ts";
import { type Infilling, infilling } from "../workloads/infilling.ts";
import type { Row, Suite } from "./row.ts";

export const quality: Suite = (options) => {
  const [peer, ours] = [bestPeer(options, "cold"), midfill(options)];
  const all = [
    peer,
    suffixFirstPeer(options, "cold"),
    ours,
    midfill(options, { name: "Midfill plain", layout: "plain" }),
  ];
  const row = (spec: Infilling, contenders = all): Row => ({ contenders, workload: () => infilling(options, spec) });
  return {
    "single-line": row({ set: "SingleLine" }),
    "single-line-openai": row({ set: "SingleLine", openAi: true }, [peer, ours]),
    "multi-line": row({ set: "MultiLine" }),
    "random-span": row({ set: "RandomSpan" }),
    "inside-word": row({ set: "RandomSpan", insideWord: true }),
  };
};
