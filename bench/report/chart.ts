import { range } from "../lists.ts";
import type { SavedResult } from "./results.ts";
import { rounded } from "./table.ts";

const WIDTH = 1020;
const PLOT = { left: 590, right: 950, top: 70 };
const ROW_HEIGHT = 40;

const text = (x: number, y: number, content: string, attributes = "") =>
  `<text x="${x}" y="${y}" ${attributes}>${content.replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</text>`;
const line = (x1: number, y1: number, x2: number, y2: number, stroke: string) =>
  `<line x1="${x1}" y1="${y1}" x2="${x2}" y2="${y2}" stroke="${stroke}"/>`;
const QUIET = 'fill="#59636e" font-size="11"';

/** Each row's headline ratio with its interval. The axis is logarithmic, so a loss looks as large as a like gain. */
export function chart(results: SavedResult[]): string {
  const bars = results.flatMap(({ row, description, metrics: [headline] }) => {
    const { ratio = NaN, interval = [] } = headline?.figures[1] ?? {};
    if (!Number.isFinite(ratio) || ratio <= 0) return [];
    const [low = ratio, high = ratio] = interval.filter((end) => Number.isFinite(end) && end > 0);
    return [{ title: `${row}: ${headline?.name}`, description, ratio, low, high }];
  });
  if (bars.length === 0) throw new Error("there are no typing results to draw: run the typing suite first");

  const least = Math.floor(Math.log2(Math.min(1, ...bars.map((bar) => bar.low))));
  const most = Math.ceil(Math.log2(Math.max(2, ...bars.map((bar) => bar.high))));
  const x = (ratio: number) =>
    Math.round(PLOT.left + ((Math.log2(ratio) - least) / (most - least)) * (PLOT.right - PLOT.left));
  const bottom = PLOT.top + bars.length * ROW_HEIGHT;

  const axis = range(most - least + 1).flatMap((step) => {
    const ratio = 2 ** (least + step);
    return [
      line(x(ratio), PLOT.top, x(ratio), bottom, ratio === 1 ? "#1f2328" : "#d1d9e0"),
      text(x(ratio), bottom + 16, `${ratio}×`, `${QUIET} text-anchor="middle"`),
    ];
  });
  const rows = bars.flatMap(({ title, description, ratio, low, high }, index) => {
    const y = PLOT.top + (index + 0.5) * ROW_HEIGHT;
    return [
      text(16, y - 2, title),
      text(16, y + 12, description, 'fill="#59636e" font-size="9"'),
      `<rect x="${x(Math.min(1, ratio))}" y="${y - 9}" width="${Math.abs(x(ratio) - x(1))}" height="18" fill="#54aeff"/>`,
      line(x(low), y, x(high), y, "#1f2328"),
      text(x(Math.max(1, ratio, high)) + 6, y + 4, `${rounded(ratio)}×`, 'font-weight="bold"'),
    ];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 30}" font-family="sans-serif" font-size="13">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(16, 28, "Typing: times better than llama-server, with 90% intervals", 'font-size="16" font-weight="bold"'),
    text(16, 48, [...new Set(results.map((result) => result.setting))].join("; "), QUIET),
    ...axis,
    ...rows,
    "</svg>\n",
  ].join("\n");
}
