import { midfill } from "../servers/midfill.ts";
import { bestPeer, type Load } from "../servers/peer-flags.ts";
import { coldFile, coldPrompt, generations } from "../workloads/kernels.ts";
import type { Row, Suite } from "./row.ts";

/** Work that no cache can save, where the same kernels should give the same speed. */
export const kernels: Suite = (options) => {
  const row = (load: Load, workload: Row["workload"]): Row => ({
    load,
    workload,
    contenders: [bestPeer(options, load), midfill(options)],
  });
  return {
    "cold-prompt": row("cold", () => coldPrompt(options)),
    "cold-file": row("cold", () => coldFile(options)),
    "batch-8": row("batch", () => generations(options, 8, 8)),
    "scattered-4-of-16": row("scattered", () => generations(options, 4, 16)),
  };
};
