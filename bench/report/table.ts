import type { Figure } from "../measure/compare.ts";
import type { Result } from "./results.ts";

export const LEGEND =
  "In brackets: how many times better than the first column, its 90% interval by block bootstrap, " +
  "and where answers are scored, wins / losses with the sign test's p.";

export function rounded(value: number): string {
  if (!Number.isFinite(value)) return value === Infinity ? "∞" : "–";
  return Math.abs(value) >= 100 ? value.toFixed(0) : String(Number(value.toPrecision(3)));
}

function cell({ value, ratio, interval, paired }: Figure): string {
  if (ratio === undefined || Number.isNaN(ratio)) return rounded(value);
  const notes = [
    `${rounded(ratio)}×`,
    interval?.map(rounded).join(" to "),
    paired && `${paired.wins} / ${paired.losses}, p ${paired.p < 0.001 ? "< 0.001" : paired.p.toFixed(3)}`,
  ];
  return `${rounded(value)} (${notes.filter(Boolean).join("; ")})`;
}

export function markdown({ suite, row, description, metrics, runs }: Result): string {
  const lines = [
    ["", ...runs.map((run) => run.name)],
    ["---", ...runs.map(() => "---")],
    ...metrics.map(({ name, figures }) => [name, ...figures.map(cell)]),
  ];
  return [
    `### ${suite}: ${row}`,
    "",
    `${description}.`,
    "",
    ...lines.map((cells) => `| ${cells.join(" | ")} |`),
    "",
  ].join("\n");
}
