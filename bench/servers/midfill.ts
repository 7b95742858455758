import { availableParallelism } from "node:os";
import type { Layout } from "../../queue/model-card.ts";
import { freePort } from "../../test/support/free-port.ts";
import { startRedis } from "../../test/support/redis.ts";
import type { Options, Transport } from "../options.ts";
import { afterProcesses, asArguments, startProcess, untilHealthy } from "./processes.ts";
import type { Contender } from "./server.ts";

export const CLI = "dist/cli/midfill.cjs";
export const entry = (name: string) => ["--import", "tsx", `bench/entries/${name}.ts`];

export const workerFlags = (options: Options, slots: number, layout?: Layout) =>
  asArguments({
    "--model": options.model,
    "--threads": options.threads,
    "--slots": slots,
    "--context-size": options.contextSize,
    "--cache-mb": options.cacheMb,
    "--layout": layout,
    // The peer is built for the CPU.
    "--gpu": "off",
  });

export async function redisUrl(): Promise<string> {
  const redis = await startRedis();
  afterProcesses(redis.stop);
  return redis.url;
}

/** Starts Node with `args` and a port to listen on. */
export async function listen(name: string, args: string[], launcher: string[] = []) {
  const port = await freePort();
  const [program, ...before] = [...launcher, process.execPath];
  const pid = await startProcess(name, program, [...before, ...args, "--port", String(port)]);
  return { pid, url: await untilHealthy(port) };
}

interface Variant {
  name?: string;
  transport?: Transport;
  layout?: Layout;
  /** Makes a base model chat too. */
  chats?: boolean;
}

/** The built product. Over Redis, the process that is measured is the worker. */
export function midfill(options: Options, variant: Variant = {}): Contender {
  const { name = "Midfill", transport = options.transport, layout, chats } = variant;
  return {
    name,
    kind: "midfill",
    async start(slots) {
      const flags = [
        ...workerFlags(options, slots, layout),
        ...(chats ? ["--chat-template", "bench/data/chat.jinja"] : []),
      ];
      if (transport === "in-process") return listen(name, [CLI, "serve", ...flags]);
      const redis = ["--redis-url", await redisUrl()];
      const pid = await startProcess(`${name} worker`, process.execPath, [CLI, "worker", ...redis, ...flags]);
      return { ...(await listen(`${name} gateway`, [CLI, "gateway", ...redis])), pid };
    },
  };
}

/** `midfill serve` with only the named levers on. */
export const midfillWith = (options: Options, name: string, levers: string[]): Contender => ({
  name,
  kind: "midfill",
  start: (slots) => listen(name, [...entry("serve-with-levers"), levers.join(","), ...workerFlags(options, slots)]),
});

/** A gateway held to one core, with no model behind it. */
export const gatewayAlone: Contender = {
  name: "gateway",
  kind: "midfill",
  async start() {
    const redis = await redisUrl();
    await startProcess("instant worker", process.execPath, [...entry("instant-worker"), redis]);
    const lastCore = String(availableParallelism() - 1);
    return listen(this.name, [CLI, "gateway", "--redis-url", redis], ["taskset", "--cpu-list", lastCore]);
  },
};
