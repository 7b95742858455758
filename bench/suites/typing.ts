import { continueDev } from "../clients/continue.ts";
import { vim, vimOneLine, vscode } from "../clients/llama-plugins.ts";
import { midfill } from "../servers/midfill.ts";
import { bestPeer, type Load, suffixFirstPeer } from "../servers/peer-flags.ts";
import { type Typing, typing as typingWorkload } from "../workloads/typing.ts";
import type { Row, Suite } from "./row.ts";

const ONE = { source: "trace", editors: 1, stride: 1, requests: 100 } as const;

/** Every client, source, team size and stride appears at least once. Their whole product would take hours. */
export const TYPING_ROWS = {
  // About one request in ten follows a move, so the p90 of a hundred says little.
  vim: { ...ONE, client: vim, requests: 500 },
  "vim-third": { ...ONE, client: vim, stride: 3, requests: 400 },
  "vim-cpp": { ...ONE, client: vim, source: "cpp" },
  "one-line-python-third": { ...ONE, client: vimOneLine, source: "python", stride: 3 },
  "vscode-typescript": { ...ONE, client: vscode, source: "typescript" },
  "team-4": { ...ONE, client: vim, editors: 4 },
  "team-16-mixed-third": { client: vim, source: "mixed", editors: 16, stride: 3, requests: 100 },
  // The peer goes from few arrivals to most within a fifth of these paces, so quote a ratio only with its pace.
  continue: { ...ONE, client: continueDev, paceMs: 650 },
  "continue-4-mixed-third": {
    client: continueDev,
    source: "mixed",
    editors: 4,
    stride: 3,
    requests: 100,
    paceMs: 2200,
  },
} satisfies Record<string, Typing>;

function loadOf({ client, editors, paceMs }: Typing): Load {
  if (paceMs) return editors === 1 ? "oneStream" : "streams";
  if (client.choices > 1) return "choices";
  return editors === 1 ? "oneEditor" : "editors";
}

export const typing: Suite = (options) => {
  const row = (spec: Typing, peer = bestPeer): Row => ({
    load: loadOf(spec),
    contenders: [peer(options, loadOf(spec)), midfill(options)],
    workload: () => typingWorkload(options, spec),
  });
  return {
    ...Object.fromEntries(Object.entries(TYPING_ROWS).map(([name, spec]) => [name, row(spec)])),
    "spm-infill": row({ ...ONE, client: vim, stride: 3 }, suffixFirstPeer),
  };
};
