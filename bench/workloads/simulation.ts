import { setTimeout as sleep } from "node:timers/promises";
import type { FillIn } from "../../gateway/inputs.ts";
import { toTask } from "../../gateway/params.ts";
import { marksOf } from "../../gateway/routing/marks.ts";
import { Router } from "../../gateway/routing/router.ts";
import { DEFAULT_TUNING, decide } from "../../scaler/policy.ts";
import { LINES_ABOVE, LINES_BELOW, vim } from "../clients/llama-plugins.ts";
import { windowAt } from "../data/cursor.ts";
import { cycle, inTurn, range } from "../lists.ts";
import type { Run, Sample, Step } from "../measure/interleave.ts";
import * as metrics from "../measure/metrics.ts";
import { Random } from "../measure/random.ts";
import { mean, sum } from "../measure/statistics.ts";
import type { Options } from "../options.ts";
import { GATEWAYS, type SimulatedFleet, WORKERS } from "../servers/simulated-fleet.ts";
import { editingSession, type Turn } from "./editing-session.ts";
import type { Workload } from "./workload.ts";

const EDITORS = 1_000;
const SLOTS = 8;
/** Editors replay these, each under a key of its own. */
const SESSIONS = 20;
/** The pace at which Redis's limit is stated: someone who types without a pause. */
const TYPING_REQUESTS_A_SECOND = 3;

function fillInOf({ editor, keystroke }: Turn): FillIn {
  const { above, lineStart, lineEnd, below } = windowAt(keystroke, LINES_ABOVE, LINES_BELOW);
  const files = editor.chunks.map(({ filename, text }) => ({ path: filename, text }));
  return { kind: "fill-in", prefix: above + lineStart, suffix: lineEnd + below, files };
}

/** Each editor asks every `paceMs`, through any gateway. Redis's CPU time at that rate tells the rate that fills its core. */
export function simulatedTeam(options: Options, fleet: SimulatedFleet, paceMs: number): Workload {
  const requests = options.requests ?? 6;
  const random = new Random(options.seed, "simulation");
  const sessions = range(SESSIONS).map((index) =>
    editingSession(options, {
      source: "mixed",
      client: vim,
      stride: 10,
      editor: index,
      index,
      of: 1,
      requests: requests + 1,
    }).map(fillInOf),
  );

  async function send(editor: number, turn: number): Promise<Sample> {
    const [owner, prompt] = [`editor-${editor}`, cycle(cycle(sessions, editor), turn)];
    const through = random.between(0, GATEWAYS);
    const gateway = cycle(fleet.gateways, through);
    const [home, startedMs] = [fleet.homes.get(owner), performance.now()];
    const card = new Router(gateway, "default").route(undefined, owner);
    const inputs = { prompt, sampling: {}, defaultTemperature: 0, limits: {}, choices: 1 };
    const task = toTask(inputs, card, { stream: false, maxTokens: 128 });
    const job = { owner, task, marks: marksOf(prompt, owner + card.fingerprint) };
    const label = await gateway
      .run(card.fingerprint, job, () => {}, new AbortController().signal)
      .then(
        () => (fleet.homes.get(owner) === home ? "warm" : "cold"),
        () => "refused",
      );
    const ms = performance.now() - startedMs;
    cycle(fleet.activities, through).count(card.pool, label === "refused" ? { shed: 1 } : { served: 1 }, ms);
    return { ms, text: "", usage: {}, label };
  }

  let demand = 0;
  const everyone = (turns: number[]) => async () => {
    const typed = range(EDITORS).map(async (editor) => {
      await sleep((paceMs * editor) / EDITORS);
      return inTurn(
        turns,
        async (turn) => (await Promise.all([send(editor, turn), turn !== turns.at(-1) && sleep(paceMs)]))[0],
      );
    });
    const samples = (await Promise.all(typed)).flat();
    demand = cycle(fleet.activities, 0).demand("default", SLOTS);
    return samples;
  };
  const steps: Step[] = [
    { opening: true, run: everyone([0]) },
    { run: everyone(range(requests).map((turn) => turn + 1)) },
  ];

  const share = (label: string): metrics.Metric => ({
    name: `${label}, %`,
    of: (run) => mean(metrics.samplesOf(run.blocks).map((sample) => (sample.label === label ? 100 : 0))),
  });
  const limit = (run: Run) => metrics.requestRatePerCore.of(run);
  const editorsOn = (worker: number) => sum([...fleet.homes.values()].map((home) => Number(home === worker)));
  return {
    description: `${EDITORS} editors, each asking every ${paceMs} ms, through ${GATEWAYS} gateways to ${WORKERS} simulated workers`,
    slots: SLOTS,
    steps,
    metrics: [
      { name: "requests a second that would fill Redis's core", of: limit },
      {
        name: `editors at ${TYPING_REQUESTS_A_SECOND} requests a second that would`,
        of: (run) => limit(run) / TYPING_REQUESTS_A_SECOND,
      },
      metrics.requestRate,
      share("warm"),
      share("refused"),
      {
        name: `editors on the fullest worker, of ${EDITORS / WORKERS} on average`,
        of: () => Math.max(...range(WORKERS).map(editorsOn)),
      },
      { name: "demand, in workers", of: () => demand },
      {
        name: "workers that the scaler would ask for",
        of: () => decide({ nowSeconds: 0, replicas: 1, demand, min: 1, max: WORKERS }, DEFAULT_TUNING).replicas,
      },
      metrics.latency(50),
      metrics.latency(99),
      metrics.memory,
    ],
  };
}
