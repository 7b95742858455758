import type { Reply } from "../clients/reply.ts";
import { cpuMs, memoryMb, untilIdle } from "../servers/resources.ts";
import type { Server } from "../servers/server.ts";

export interface Sample extends Reply {
  /** What the author wrote at this cursor. */
  expected?: string;
  /** Tells the kinds of request in one workload apart. */
  label?: string;
}

/** A few seconds of requests, which each server gets in turn. */
export interface Step {
  /** It only brings a server into the state to measure, and is reported apart. */
  opening?: boolean;
  run(server: Server): Promise<Sample[]>;
}

export interface Block {
  samples: Sample[];
  wallMs: number;
  /** Includes work that went on after the last answer. */
  cpuMs: number;
}

/** All that was measured of one server. */
export interface Run {
  name: string;
  openings: Block[];
  blocks: Block[];
  memoryMb: number;
}

/** Only one server works at a time, and the order flips with each block, so that a drifting machine favours none. */
export async function interleave(servers: Server[], steps: Step[]): Promise<Run[]> {
  const lanes = servers.map((server) => {
    const run: Run = { name: server.name, openings: [], blocks: [], memoryMb: 0 };
    return { server, run };
  });
  for (const server of servers) await untilIdle(server.pid);
  for (const step of steps) {
    const order = (lanes[0]?.run.blocks.length ?? 0) % 2 === 0 ? lanes : lanes.toReversed();
    for (const { server, run } of order) {
      (step.opening ? run.openings : run.blocks).push(await runBlock(server, step));
      run.memoryMb = Math.max(run.memoryMb, memoryMb(server.pid));
    }
  }
  return lanes.map(({ run }) => run);
}

async function runBlock(server: Server, step: Step): Promise<Block> {
  const cpuBefore = cpuMs(server.pid);
  const started = performance.now();
  const samples = await step.run(server);
  const wallMs = performance.now() - started;
  await untilIdle(server.pid);
  return { samples, wallMs, cpuMs: cpuMs(server.pid) - cpuBefore };
}
