import { setTimeout as sleep } from "node:timers/promises";
import { events, post } from "../clients/http.ts";
import { ask } from "../clients/reply.ts";
import { sourceFiles } from "../data/source-files.ts";
import { cycle, inTurn, range } from "../lists.ts";
import type { Sample, Step } from "../measure/interleave.ts";
import * as metrics from "../measure/metrics.ts";
import { Random } from "../measure/random.ts";
import type { Options } from "../options.ts";
import type { Holdings, InspectedFleet } from "../servers/inspected.ts";
import { untilIdle } from "../servers/resources.ts";
import type { Server } from "../servers/server.ts";
import { SIZES } from "./overhead.ts";
import type { Workload } from "./workload.ts";

const CONNECTIONS = 8;
const KEYS = 2;
const TENTHS = 10;
/** Spreads hang-ups over the queue, the hand-over and the first tokens. */
const LATEST_HANG_UP_MS = 12;
const SETTLE_MS = 300;

const HOLDINGS: Record<keyof Holdings, string> = {
  unfinishedJobs: "unfinished jobs",
  busySlots: "busy slots",
  redisKeys: "Redis keys",
  redisMb: "Redis, MB",
  gatewayMb: "gateway, MB",
  workerMb: "worker, MB",
};

/** Records what the fleet holds at rest after a block, under the name of that moment. */
function inspector(fleet: InspectedFleet) {
  const seen = new Map<string, Holdings>();
  return {
    record: async (moment: string, server: Server) => {
      await sleep(SETTLE_MS);
      await untilIdle(server.pid);
      seen.set(moment, await fleet.inspect());
    },
    metrics: (fields: (keyof Holdings)[], moments: string[]): metrics.Metric[] =>
      fields.flatMap((field) =>
        moments.map((moment) => ({ name: `${HOLDINGS[field]} ${moment}`, of: () => seen.get(moment)?.[field] ?? NaN })),
      ),
  };
}

/** Every other request is hung up on. The rest are streamed, and have their endings counted. */
export function hangUps(options: Options, fleet: InspectedFleet): Workload {
  const aBlock = Math.ceil((options.requests ?? 100_000) / TENTHS / CONNECTIONS);
  const random = new Random(options.seed, "soak");
  const inspected = inspector(fleet);

  async function send(server: Server, connection: number, hangsUp: boolean): Promise<Sample> {
    const input_prefix = `n${random.between(0, 1e6)} =`;
    const body = { input_prefix, input_suffix: "", n_predict: hangsUp ? 256 : 2, stream: true };
    const signal = hangsUp ? AbortSignal.timeout(random.between(1, LATEST_HANG_UP_MS)) : undefined;
    const startedMs = performance.now();
    let label = "no ending";
    try {
      const response = await post(server, { path: "/infill", key: `key-${connection % KEYS}`, body }, signal);
      for await (const event of events(response)) {
        const { stop, error } = event as { stop?: boolean; error?: unknown };
        if (error || label !== "no ending") label = "error, or more after the ending";
        else if (stop) label = "one ending";
      }
    } catch {
      label = signal?.aborted ? "hung up" : "refused or cut off";
    }
    return { ms: performance.now() - startedMs, text: "", usage: {}, label };
  }

  const steps = range(TENTHS).map(
    (tenth): Step => ({
      async run(server) {
        const connections = range(CONNECTIONS).map((connection) =>
          inTurn(range(aBlock), (index) => send(server, connection, (index + connection) % 2 === 0)),
        );
        const samples = (await Promise.all(connections)).flat();
        await inspected.record(`at ${(tenth + 1) * 10}%`, server);
        return samples;
      },
    }),
  );
  const outcomes = ["one ending", "hung up", "no ending", "error, or more after the ending", "refused or cut off"];
  return {
    description: `${aBlock * TENTHS * CONNECTIONS} small requests over ${CONNECTIONS} connections, half of them hung up on`,
    slots: 4,
    steps,
    metrics: [
      ...outcomes.map(
        (name): metrics.Metric => ({
          name,
          of: (run) => metrics.samplesOf(run.blocks).filter(({ label }) => label === name).length,
        }),
      ),
      ...inspected.metrics(Object.keys(HOLDINGS) as (keyof Holdings)[], ["at 20%", "at 60%", "at 100%"]),
      metrics.requestRate,
    ],
  };
}

/** The file and its context grow together, and the cursor's line differs in each request. */
export function growth(options: Options, fleet: InspectedFleet): Workload {
  const code = sourceFiles("typescript", options.seed)
    .map(({ text }) => text)
    .join("");
  const inspected = inspector(fleet);
  const factors = [1, 2, 5, 10];
  const moments = factors.map((factor) => `at ${factor}×`);

  const steps = factors.flatMap((factor, index): Step[] => {
    const quarter = (SIZES.large * factor) / 4;
    const part = (at: number, quarters = 1) => code.slice(at * quarter, (at + quarters) * quarter);
    const input_extra = range(factor).map((file) => ({
      text: code.slice((file * SIZES.large) / 4).slice(0, SIZES.large / 4),
    }));
    const label = cycle(moments, index);
    const send = async (server: Server, at: number) => {
      const body = {
        input_extra,
        input_prefix: `${part(1, 2)}\nconst n${at} =`,
        input_suffix: `\n${part(3)}`,
        n_predict: 1,
      };
      return { ...(await ask(server, { path: "/infill", key: label, body })), label };
    };
    return [
      { opening: true, run: async (server) => [await send(server, -1)] },
      {
        async run(server) {
          const samples = await inTurn(range(Math.min(options.requests ?? Infinity, 200)), (at) => send(server, at));
          await inspected.record(label, server);
          return samples;
        },
      },
    ];
  });
  return {
    description: `One token from requests of 1 to 10 times ${SIZES.large} bytes`,
    slots: 4,
    steps,
    metrics: [
      ...moments.map((moment) => metrics.latency(50, moment)),
      ...moments.map(
        (moment, index): metrics.Metric => ({
          name: `cold request ${moment}, ms`,
          of: (run) => cycle(metrics.samplesOf(run.openings), index).ms,
        }),
      ),
      ...inspected.metrics(["gatewayMb", "workerMb"], moments),
    ],
  };
}
