import { ALL_LEVERS } from "../../worker/levers.ts";
import { midfillWith } from "../servers/midfill.ts";
import { infilling } from "../workloads/infilling.ts";
import { type Typing, typing } from "../workloads/typing.ts";
import type { Suite } from "./row.ts";
import { TYPING_ROWS } from "./typing.ts";

/** Each lever alone, and all together, against the healed typed-last layout with none. */
export const levers: Suite = (options) => {
  const names = Object.keys(ALL_LEVERS);
  const contenders = [
    midfillWith(options, "none", []),
    ...names.map((lever) => midfillWith(options, lever, [lever])),
    midfillWith(options, "all", names),
  ];
  const team = { ...TYPING_ROWS["team-16-mixed-third"], editors: 8, requests: 8 };
  const lone = (row: Typing) => ({ contenders, workload: () => typing(options, { ...row, requests: 100 }) });
  return {
    vim: lone(TYPING_ROWS.vim),
    "vim-third": lone(TYPING_ROWS["vim-third"]),
    "team-8-in-4-slots": { contenders, workload: () => ({ ...typing(options, team), slots: 4 }) },
    "multi-line": { contenders, workload: () => infilling(options, { set: "MultiLine" }) },
    "random-span": { contenders, workload: () => infilling(options, { set: "RandomSpan" }) },
  };
};
