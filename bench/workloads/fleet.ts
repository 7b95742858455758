import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../clients/http.ts";
import { vim } from "../clients/llama-plugins.ts";
import { cycle, inGroups, inTurn, range } from "../lists.ts";
import type { Run, Step } from "../measure/interleave.ts";
import * as metrics from "../measure/metrics.ts";
import { mean } from "../measure/statistics.ts";
import type { Options } from "../options.ts";
import type { Server } from "../servers/server.ts";
import { editingSession, type Turn } from "./editing-session.ts";
import { typing } from "./typing.ts";
import type { Workload } from "./workload.ts";

const EDITORS = 8;
const FLOOD_CONNECTIONS = 48;
const FLOODED_FILES = 8;
const FLOOD_HEAD_START_MS = 500;

/** Judged by the outcome, so a request that reached the right worker but had to start over counts as cold. */
const followUps = (what: string, holds: (computed: number, prompt: number) => boolean): metrics.Metric => ({
  name: `follow-ups that compute ${what}, %`,
  of: (run) =>
    mean(
      metrics
        .samplesOf(run.blocks)
        .map(({ usage }) => (holds(usage.computedTokens ?? NaN, usage.promptTokens ?? NaN) ? 100 : 0)),
    ),
});
const WARM_SHARES = [
  followUps("64 tokens at most", (computed) => computed <= 64),
  followUps("half of the prompt at most", (computed, prompt) => computed <= prompt / 2),
];

export function teamTyping(options: Options): Workload {
  const workload = typing(options, { client: vim, source: "mixed", editors: EDITORS, stride: 1, requests: 16 });
  // The rest would describe one process of several.
  const ofWholeFleet = workload.metrics.filter(({ name }) => !/CPU|memory/.test(name));
  return { ...workload, metrics: ofWholeFleet.toSpliced(1, 0, ...WARM_SHARES) };
}

/** One editor types, by turns alone and while another key keeps many requests under way. */
export function flooding(options: Options): Workload {
  const requests = options.requests ?? 80;
  const session = (editor: number, index: number) =>
    editingSession(
      { ...options, sharedKey: false },
      { source: "mixed", client: vim, stride: 1, editor, index, of: 1, requests: requests * 2 + 1 },
    );
  const suggest = (server: Server, { editor, keystroke }: Turn) => vim.suggest(server, editor, keystroke);
  const typist = session(0, 0);
  const floods = range(FLOODED_FILES).map((file) => session(1, 1 + file));
  const flood = { answered: 0, refused: 0 };

  const type = (server: Server, turns: Turn[], label: string) =>
    inTurn(turns, async (turn) => {
      await sleep(options.pauseMs);
      return { ...(await suggest(server, turn)), label };
    });

  async function keepFlooding(server: Server, connection: number, signal: AbortSignal): Promise<void> {
    for (let at = connection; !signal.aborted; at++) {
      try {
        await suggest(server, cycle(cycle(floods, connection), at));
        flood.answered++;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        flood.refused++;
      }
    }
  }

  async function typeFlooded(server: Server, turns: Turn[]) {
    const stop = new AbortController();
    const typed = sleep(FLOOD_HEAD_START_MS).then(() => type(server, turns, "flooded"));
    const flooders = range(FLOOD_CONNECTIONS).map((connection) => keepFlooding(server, connection, stop.signal));
    const [samples] = await Promise.all([typed.finally(() => stop.abort()), ...flooders]);
    return samples;
  }

  // Short blocks, in the order ABBA, so that both sides get the same mix of lines.
  const blocks = inGroups(typist.slice(1), 10).map(
    (turns, index): Step => ({
      run: (server) => ([0, 3].includes(index % 4) ? type(server, turns, "alone") : typeFlooded(server, turns)),
    }),
  );
  const opening: Step = {
    opening: true,
    run: (server) => inTurn([typist, ...floods], (turns) => suggest(server, cycle(turns, 0))),
  };
  const p90 = (run: Run, label: string) => metrics.latency(90, label).of(run);
  return {
    description: `One ${vim.name}, alone and beside a key with ${FLOOD_CONNECTIONS} requests under way that ignores Retry-After`,
    slots: 4,
    steps: [opening, ...blocks],
    metrics: [
      { name: "p90 flooded over p90 alone", of: (run) => p90(run, "flooded") / p90(run, "alone") },
      ...[90, 50].flatMap((percent) => ["alone", "flooded"].map((label) => metrics.latency(percent, label))),
      ...["alone", "flooded"].map(
        (label): metrics.Metric => ({
          name: `${label} p50 outside the engine, ms`,
          of: (run) =>
            metrics
              .addedLatency(50)
              .of({ ...run, blocks: run.blocks.filter(({ samples }) => samples[0]?.label === label) }),
        }),
      ),
      { name: "of the flood, answered", of: () => flood.answered },
      { name: "of the flood, refused", of: () => flood.refused },
    ],
  };
}
