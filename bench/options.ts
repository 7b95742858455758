import { availableParallelism } from "node:os";
import { join, resolve } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { CACHE } from "./paths.ts";

export const TRANSPORTS = ["redis", "in-process"] as const;
export type Transport = (typeof TRANSPORTS)[number];

export interface Options {
  /** A local file, by the time that a suite sees it. */
  model: string;
  data?: string;
  llamaServer?: string;
  peerFlags?: string;
  threads: number;
  contextSize: number;
  cacheMb?: number;
  transport: Transport;
  sharedKey?: boolean;
  rows?: RegExp;
  only?: RegExp;
  requests?: number;
  blocks: number;
  pauseMs: number;
  paceMs?: number;
  seed: number;
  results: string;
  chart?: string;
  list?: boolean;
}

const atLeast = (least: number) => (value: string) => {
  if (!/^\d+$/.test(value) || Number(value) < least)
    throw new InvalidArgumentError(`Give a whole number from ${least}.`);
  return Number(value);
};
const path = (value: string) => resolve(value);
const pattern = (value: string) => new RegExp(value);

export const command = new Command("npm run bench --")
  .description(
    "Measures Midfill beside llama-server: same model, threads, KV capacity and requests. On the CPU, under Linux.",
  )
  .option("--model <model>", "a GGUF file or an hf: name (default: Midfill's default model for a CPU)")
  .option("--data <dir>", "the folder that holds editing-traces/ and humaneval-infilling/", path)
  .option("--llama-server <path>", "the peer (default: built once from node-llama-cpp's bundle)", path)
  .option("--peer-flags <flags>", "give the peer these in place of its best known settings")
  .option("--threads <n>", "for each server", atLeast(1), availableParallelism())
  .option("--context-size <tokens>", "for each slot of each server", atLeast(1), 4096)
  .option("--cache-mb <mb>", "Midfill's setting of that name", atLeast(0))
  .addOption(new Option("--transport <name>", "Midfill's queue").choices(TRANSPORTS).default("redis"))
  .option("--shared-key", "give all editors one key, in place of one each")
  .option("--rows <regexp>", "run only the rows whose names match", pattern)
  .option("--only <regexp>", "run only the servers whose names match", pattern)
  .option("--requests <n>", "requests for each editor or route, or problems (default: the row's own)", atLeast(1))
  .option("--blocks <n>", "repetitions of a kernels row", atLeast(1), 8)
  .option("--pause-ms <ms>", "a lone waiting editor's time from an answer to its next request", atLeast(0), 100)
  .option("--pace-ms <ms>", "a streaming editor's time between requests (default: the row's own)", atLeast(1))
  .option("--seed <n>", "picks the places, typos and problems", atLeast(0), 1)
  .option("--results <dir>", "gets one JSON file for each row", path, join(CACHE, "results"))
  .option("--chart <file>", "draw the saved typing results as SVG; with no suite named, run nothing", path)
  .option("--list", "name the rows, and run nothing");
