import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Argument } from "commander";
import { defaultModel, resolveModel } from "../worker/model/download.ts";
import { inTurn } from "./lists.ts";
import { compare } from "./measure/compare.ts";
import { interleave } from "./measure/interleave.ts";
import { command, type Options } from "./options.ts";
import { CACHE } from "./paths.ts";
import { chart } from "./report/chart.ts";
import { describeSetting, readResult, resultPath, saveResult } from "./report/results.ts";
import { LEGEND, markdown } from "./report/table.ts";
import { stopProcesses } from "./servers/processes.ts";
import { fleet } from "./suites/fleet.ts";
import { kernels } from "./suites/kernels.ts";
import { levers } from "./suites/levers.ts";
import { overhead } from "./suites/overhead.ts";
import { peerSettings } from "./suites/peer-settings.ts";
import { quality } from "./suites/quality.ts";
import type { Row } from "./suites/row.ts";
import { simulation } from "./suites/simulation.ts";
import { soak } from "./suites/soak.ts";
import { typing } from "./suites/typing.ts";

const SUITES = { kernels, overhead, typing, quality, levers, fleet, soak, simulation, "peer-settings": peerSettings };
type SuiteName = keyof typeof SUITES;
const DEFAULT_SUITES: SuiteName[] = ["kernels", "overhead", "typing", "quality"];

async function runRow(options: Options, suite: string, row: string, { contenders, workload }: Row): Promise<void> {
  const { description, slots, steps, metrics } = workload();
  const servers = await inTurn(
    contenders.filter(({ name }) => options.only?.test(name) ?? true),
    async (contender) => ({ ...contender, ...(await contender.start(slots)) }),
  );
  if (servers.length === 0) throw new Error("--only matches none of its servers");
  const runs = await interleave(servers, steps);
  const figures = metrics.map((metric) => ({ name: metric.name, figures: compare(metric, runs) }));
  const result = { suite, row, description, metrics: figures, runs };
  saveResult(options, result);
  console.log(markdown(result));
}

const rowsOf = (options: Options, suites: SuiteName[]) =>
  suites.flatMap((suite) =>
    Object.entries(SUITES[suite](options))
      .filter(([name]) => options.rows?.test(name) ?? true)
      .map(([name, row]) => ({ suite, name, row })),
  );

async function runSuites(given: Options, suites: SuiteName[]): Promise<void> {
  const options = { ...given, model: await resolveModel(given.model ?? defaultModel(false), join(CACHE, "models")) };
  const rows = rowsOf(options, suites);
  if (rows.length === 0) command.error("--rows matches no row: see --list");
  console.log(`${describeSetting(options)}.\n${LEGEND}\n`);
  for (const { suite, name, row } of rows) {
    try {
      await runRow(options, suite, name, row);
    } catch (error) {
      // One broken row should not cost the rest of a long run.
      console.error(`${suite}: ${name} failed: ${String(error)}\n`);
      process.exitCode = 1;
    } finally {
      await stopProcesses();
    }
  }
}

// Exiting, unlike dying of a signal, takes the servers along.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

command
  .addArgument(new Argument("[suites...]", `default: ${DEFAULT_SUITES.join(" ")}`).choices(Object.keys(SUITES)))
  .parse();
const options = command.opts<Options>();
const named = command.args as SuiteName[];
const suites = named.length > 0 || options.chart ? named : DEFAULT_SUITES;

if (options.list) for (const { suite, name } of rowsOf(options, suites)) console.log(`${suite}: ${name}`);
else if (suites.length > 0) await runSuites(options, suites);

if (options.chart) {
  const paths = Object.keys(typing(options)).map((row) => resultPath(options, "typing", row));
  writeFileSync(options.chart, chart(paths.filter((path) => existsSync(path)).map(readResult)));
}
