import type { Call } from "../clients/http.ts";
import { ask } from "../clients/reply.ts";
import { windowAt } from "../data/cursor.ts";
import { type Problem, type ProblemSet, readProblems } from "../data/humaneval.ts";
import { inGroups, inTurn } from "../lists.ts";
import { exactMatch, matchingCharacters, matchingCode, startsRight, WORK_DONE } from "../measure/metrics.ts";
import { Random } from "../measure/random.ts";
import type { Options } from "../options.ts";
import type { Server } from "../servers/server.ts";
import { keyOf, type Workload } from "./workload.ts";

export interface Infilling {
  set: ProblemSet;
  /** Only problems whose cursor is inside a word. */
  insideWord?: boolean;
  /** Ask Midfill through /v1/completions. llama-server ignores `suffix` there, so it is still asked through /infill. */
  openAi?: boolean;
}

const PROBLEMS = 100;
const PROBLEMS_A_BLOCK = 10;
/** Longer solutions take most of the time, and a small model never matches one. */
const LONGEST_SOLUTION = 120;

const splitsWord = ({ prompt, canonical_solution }: Problem) => /\w$/.test(prompt) && /^\w/.test(canonical_solution);

export function infilling(options: Options, { set, insideWord, openAi }: Infilling): Workload {
  const problems = new Random(options.seed, set)
    .shuffled(readProblems(options, set))
    .filter(({ canonical_solution: solution }) => solution.trim() !== "" && solution.length <= LONGEST_SOLUTION)
    .filter((problem) => set !== "MultiLine" || problem.canonical_solution.trim().includes("\n"))
    .filter((problem) => !insideWord || splitsWord(problem))
    .slice(0, options.requests ?? PROBLEMS);

  function callFor(server: Server, { prompt, suffix, canonical_solution: solution }: Problem): Call {
    const key = keyOf(options, 0);
    // Room for the solution and more, so that the limit cannot end a suggestion at the right place.
    const limits = {
      temperature: 0,
      max_tokens: Math.ceil(solution.length / 2) + 8,
      stop: set === "SingleLine" ? ["\n"] : [],
    };
    if (openAi && server.kind === "midfill")
      return { path: "/v1/completions", key, body: { prompt, suffix, ...limits } };
    const { above, lineStart } = windowAt({ text: prompt, offset: prompt.length });
    return { path: "/infill", key, body: { input_prefix: above, prompt: lineStart, input_suffix: suffix, ...limits } };
  }

  return {
    description: [
      `HumanEval ${set} infilling, greedy, solutions of up to ${LONGEST_SOLUTION} characters`,
      ...(insideWord ? ["the cursor inside a word"] : []),
      ...(openAi ? ["Midfill through /v1/completions"] : []),
    ].join(", "),
    slots: 1,
    steps: inGroups(problems, PROBLEMS_A_BLOCK).map((block) => ({
      run: (server) =>
        inTurn(block, async (problem) => ({
          ...(await ask(server, callFor(server, problem))),
          expected: problem.canonical_solution,
        })),
    })),
    metrics: [exactMatch, startsRight, matchingCharacters, matchingCode, ...WORK_DONE],
  };
}
