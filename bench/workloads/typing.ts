import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../clients/client.ts";
import { cycle, inGroups, inTurn, range } from "../lists.ts";
import type { Sample, Step } from "../measure/interleave.ts";
import * as metrics from "../measure/metrics.ts";
import type { Options } from "../options.ts";
import type { Server } from "../servers/server.ts";
import { editingSession, type Source, type Turn } from "./editing-session.ts";
import type { Workload } from "./workload.ts";

export interface Typing {
  client: Client;
  source: Source;
  editors: number;
  /** A request at every this many edits. */
  stride: number;
  /** For each editor, besides the cold ones. */
  requests: number;
  /** The time from one request to the next, whether it was answered or not. Without it, an editor waits. */
  paceMs?: number;
}

const FEWEST_SLOTS = 4;
/** A hundred keystrokes cover only a few lines, so a lone editor's are taken from several places. */
const REQUESTS_A_PLACE = 25;
const REQUESTS_A_BLOCK = 32;
const MOST_TURNS_A_BLOCK = 9;

export function typing(options: Options, row: Typing): Workload {
  const { client, source, editors, stride } = row;
  const requests = options.requests ?? row.requests;
  const paceMs = row.paceMs && (options.paceMs ?? row.paceMs);
  // Several editors never pause, so that they measure what a server can answer.
  const pauseMs = editors === 1 ? options.pauseMs : 0;
  const rounds = editors === 1 ? Math.ceil(requests / REQUESTS_A_PLACE) : 1;

  async function send(server: Server, { editor, keystroke, warmsUp }: Turn, deadline?: AbortSignal): Promise<Sample> {
    if (warmsUp) await client.warmUp?.(server, editor);
    return { ...(await client.suggest(server, editor, keystroke, deadline)), expected: keystroke.typedNext };
  }

  async function type(server: Server, turns: Turn[], editor: number): Promise<Sample[]> {
    if (!paceMs) {
      return inTurn(turns, async (turn) => {
        if (pauseMs) await sleep(pauseMs);
        return send(server, turn);
      });
    }
    await sleep((paceMs * editor) / editors);
    return inTurn(turns, async (turn) => {
      const [sample] = await Promise.all([send(server, turn, AbortSignal.timeout(paceMs)), sleep(paceMs)]);
      return sample;
    });
  }

  const steps = range(rounds).flatMap((round): Step[] => {
    const count = Math.ceil(requests / rounds);
    const sessions = range(editors).map((editor) =>
      editingSession(options, {
        ...row,
        editor,
        index: round * editors + editor,
        of: rounds * editors,
        requests: count + 1,
      }),
    );
    const turnsABlock = Math.min(MOST_TURNS_A_BLOCK, Math.ceil(REQUESTS_A_BLOCK / editors), Math.ceil(requests / 4));
    const blocks = inGroups(range(count), turnsABlock).map((block) =>
      sessions.map((turns) => block.map((at) => cycle(turns, at + 1))),
    );
    return [
      ...sessions.map(
        (turns): Step => ({ opening: true, run: async (server) => [await send(server, cycle(turns, 0))] }),
      ),
      ...blocks.map(
        (block): Step => ({
          run: async (server) => (await Promise.all(block.map((turns, editor) => type(server, turns, editor)))).flat(),
        }),
      ),
    ];
  });

  const latencies = [metrics.latency(50), metrics.latency(90), metrics.meanLatency];
  const speed = paceMs ? [metrics.arrived] : editors === 1 ? latencies : [metrics.requestRate, ...latencies];
  return {
    description: [
      `${editors} × ${client.name}`,
      source === "trace" ? "the editing trace" : `simulated typing (${source})`,
      stride === 1 ? "every edit" : `one edit in ${stride}`,
      paceMs ? `a request each ${paceMs} ms` : `${pauseMs} ms from an answer to the next request`,
    ].join(", "),
    slots: Math.max(FEWEST_SLOTS, editors * client.choices),
    steps,
    metrics: [...speed, metrics.matchingCharacters, metrics.coldLatency, ...metrics.WORK_DONE],
  };
}
