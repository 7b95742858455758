import type { Options } from "../options.ts";
import { readPublicData } from "./public-data.ts";

export type ProblemSet = "SingleLine" | "MultiLine" | "RandomSpan";

export interface Problem {
  prompt: string;
  canonical_solution: string;
  suffix: string;
}

/** HumanEval infilling (Bavarian et al. 2022, MIT). */
export function readProblems(options: Options, set: ProblemSet): Problem[] {
  const path = `humaneval-infilling/HumanEval-${set}Infilling.jsonl.gz`;
  return readPublicData(options, path, "github.com/openai/human-eval-infilling")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line) as Problem);
}
