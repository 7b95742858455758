import { freePort } from "../../test/support/free-port.ts";
import type { Options } from "../options.ts";
import { buildPeer } from "./build-peer.ts";
import { asArguments, startProcess, untilHealthy } from "./processes.ts";
import type { Contender } from "./server.ts";

/** As in llama.cpp's own fill-in presets. Its RAM prompt cache stays on. */
const PRESET = { "--batch-size": 1024, "--ubatch-size": 1024, "--cache-reuse": 256 };

/** llama-server with the same model, threads and KV capacity as Midfill. `flags` come last, and so override. */
export const peer = (options: Options, flags: string): Contender => ({
  name: `llama-server ${flags}`,
  kind: "peer",
  async start(slots) {
    const port = await freePort();
    const pid = await startProcess(this.name, options.llamaServer ?? buildPeer(), [
      ...asArguments({
        "--model": options.model,
        "--host": "127.0.0.1",
        "--port": port,
        "--threads": options.threads,
        "--parallel": slots,
        "--ctx-size": slots * options.contextSize,
        "--gpu-layers": 0,
        ...PRESET,
      }),
      ...flags.split(" ").filter(Boolean),
    ]);
    return { pid, url: await untilHealthy(port) };
  },
});
