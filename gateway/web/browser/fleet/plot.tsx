import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Figures, PoolReport } from "../../fleet-report.ts";
import { number } from "../format.ts";

interface Props {
  title: string;
  /** The first one gives the headline. */
  lines: { figure: keyof Figures; label: string }[];
  format: (value: number) => string;
  /** By default, a round number above the highest point. */
  top?: number;
  pool: PoolReport;
  periodSeconds: number;
}

/** A slider lies unseen over the plot, so a period can be read with the arrow keys as well as by pointing. */
export function Plot({ title, lines, format, top, pool: { periods, overall }, periodSeconds }: Props): VNode {
  const [pointed, setPointed] = useState<number>();
  const last = periods.length - 1;
  const highest = Math.max(1, ...lines.flatMap(({ figure }) => periods.map((period) => period[figure] ?? 0)));
  const ceiling = top ?? roundUp(highest);
  const read = (figures: Figures | undefined, figure: keyof Figures) => {
    const value = figures?.[figure];
    return typeof value === "number" ? format(value) : "–";
  };
  const ageOf = (index: number) => (index === last ? "now" : `${(last - index) * periodSeconds} s ago`);
  const span = `${number((periods.length * periodSeconds) / 60)} min`;
  const slid = pointed ?? last;
  const point = ({ offsetX, currentTarget }: PointerEvent) =>
    setPointed(Math.max(0, Math.min(last, Math.round((last * offsetX) / (currentTarget as Element).clientWidth))));

  return (
    <figure class="plot" aria-label={title}>
      <figcaption>
        <h3>{title}</h3>
        <span class="muted">{pointed === undefined ? `last ${span}` : ageOf(pointed)}</span>
      </figcaption>
      <p class="readings">
        {lines.map(({ figure, label }) => (
          <span key={figure}>
            <b>{read(pointed === undefined ? overall : periods[pointed], figure)}</b> {label}
          </span>
        ))}
      </p>
      <div class="field">
        <span class="ceiling" aria-hidden="true">
          {format(ceiling)}
        </span>
        <svg viewBox={`0 0 ${last} 1`} preserveAspectRatio="none" aria-hidden="true">
          <path class="grid" d={`M0 0H${last}M0 0.5H${last}M0 1H${last}`} />
          {pointed !== undefined && <path class="pointer" d={`M${pointed} 0V1`} />}
          {lines.map(({ figure }, order) => (
            <Line key={figure} values={periods.map((period) => period[figure])} ceiling={ceiling} second={order > 0} />
          ))}
        </svg>
        <input
          type="range"
          max={last}
          value={slid}
          aria-label={`${title} over time`}
          aria-valuetext={`${ageOf(slid)}: ${lines.map(({ figure, label }) => `${read(periods[slid], figure)} ${label}`).join(", ")}`}
          onInput={({ currentTarget }) => setPointed(currentTarget.valueAsNumber)}
          onPointerMove={point}
          onPointerLeave={() => setPointed(undefined)}
          onBlur={() => setPointed(undefined)}
        />
      </div>
      <p class="axis" aria-hidden="true">
        <span>{span} ago</span>
        <span>now</span>
      </p>
    </figure>
  );
}

/** A period with nothing to measure is a gap, and a lone one a dot. */
function Line({ values, ceiling, second }: { values: (number | null)[]; ceiling: number; second: boolean }): VNode {
  const points = values.map((value, index) => (value === null ? undefined : `${index} ${1 - value / ceiling}`));
  const line = points.map((point, index) => point && (points[index - 1] ? `L${point}` : `M${point}`));
  const dots = points.map((point, index) => (point && !points[index + 1] ? `M${point}h0` : ""));
  return (
    <g class={second ? "second" : "first"}>
      <path class="line" d={line.join("")} />
      <path class="dots" d={dots.join("")} />
    </g>
  );
}

function roundUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 3, 5].find((step) => step * unit >= value) ?? 10);
}
