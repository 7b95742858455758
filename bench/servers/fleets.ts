import { cycle, inTurn, range } from "../lists.ts";
import type { Options } from "../options.ts";
import { CLI, listen, redisUrl, workerFlags } from "./midfill.ts";
import { bestPeer } from "./peer-flags.ts";
import { startProcess, untilLogged } from "./processes.ts";
import { roundRobin } from "./round-robin.ts";
import type { Contender } from "./server.ts";

const REPLICAS = 2;

const sharingThreads = (options: Options) => ({
  ...options,
  threads: Math.max(1, Math.floor(options.threads / REPLICAS)),
});

/** Each has a slot for every editor, so it keeps a cache of each, a keystroke or two old. */
export const peerFleet = (options: Options): Contender => ({
  name: `${REPLICAS} llama-servers`,
  kind: "peer",
  async start(slots) {
    const peers = await inTurn(range(REPLICAS), () => bestPeer(sharingThreads(options), "editors").start(slots));
    return { pid: cycle(peers, 0).pid, url: await roundRobin(peers.map(({ url }) => url)) };
  },
});

export const midfillFleet = (options: Options): Contender => ({
  name: `Midfill, ${REPLICAS} workers and ${REPLICAS} gateways`,
  kind: "midfill",
  async start(slots) {
    const redis = ["--redis-url", await redisUrl()];
    const command = [CLI, "worker", ...redis, ...workerFlags(sharingThreads(options), slots)];
    const pids = await inTurn(range(REPLICAS), (index) =>
      startProcess(`fleet worker ${index}`, process.execPath, command),
    );
    // A gateway is healthy with one worker, which would then get all the editors.
    for (const pid of pids) await untilLogged(pid, "worker ready");
    const gateways = await inTurn(range(REPLICAS), (index) =>
      listen(`fleet gateway ${index}`, [CLI, "gateway", ...redis]),
    );
    return { pid: cycle(pids, 0), url: await roundRobin(gateways.map(({ url }) => url)) };
  },
});
