import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { basename, dirname, join } from "node:path";
import type { Figure } from "../measure/compare.ts";
import type { Run } from "../measure/interleave.ts";
import type { Options } from "../options.ts";

export interface Result {
  suite: string;
  row: string;
  description: string;
  /** Each has one figure for each run. The headline comes first. */
  metrics: { name: string; figures: Figure[] }[];
  runs: Run[];
}

export type SavedResult = Result & { setting: string };

export const describeSetting = ({ model, threads, contextSize, seed }: Options): string =>
  `${basename(model)}, ${threads} threads of ${availableParallelism()} on ${cpus()[0]?.model}, ` +
  `${contextSize} tokens a slot, seed ${seed}`;

export const resultPath = (options: Options, suite: string, row: string): string =>
  join(options.results, suite, `${row}.json`);

export function saveResult(options: Options, result: Result): void {
  const path = resultPath(options, result.suite, result.row);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify({ setting: describeSetting(options), date: new Date(), ...result }));
}

export const readResult = (path: string): SavedResult => JSON.parse(readFileSync(path, "utf8")) as SavedResult;
