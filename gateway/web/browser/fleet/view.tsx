import type { VNode } from "preact";
import type { FleetReport, PoolReport } from "../../fleet-report.ts";
import { counted, duration, number, percent } from "../format.ts";
import { Plot } from "./plot.tsx";
import { Workers } from "./workers.tsx";

export function FleetView({ report: { connected, pools, periodSeconds } }: { report: FleetReport }): VNode {
  return (
    <>
      <div class="lede">
        <h1>Fleet</h1>
        <p>Live, over all gateways. It shows counts and times, and no one's code.</p>
      </div>
      {!connected && (
        <p class="notice" role="alert">
          This gateway cannot reach Redis, so it knows of no workers. It keeps trying.
        </p>
      )}
      {pools.map((pool) => (
        <Pool key={pool.name} pool={pool} periodSeconds={periodSeconds} />
      ))}
    </>
  );
}

function Pool(props: { pool: PoolReport; periodSeconds: number }): VNode {
  const { name, model, workers, busySlots, waiting, servedPerSecond, shedPerSecond } = props.pool;
  const slots = workers.reduce((sum, worker) => sum + worker.slots, 0);
  const load = {
    "Slots in use": `${number(Math.min(busySlots, slots))} of ${slots}`,
    Waiting: number(waiting),
    Served: `${number(servedPerSecond)}/s`,
    "Turned away": `${number(shedPerSecond)}/s`,
  };
  return (
    <section class="card pool" aria-label={`Pool ${name}`}>
      <header>
        <div>
          <h2>{name}</h2>
          <span class={`status ${workers.length > 0 ? "good" : "neutral"}`}>{counted(workers.length, "worker")}</span>
          <p class="muted">
            {model
              ? `${model.name} · ${model.family ?? "no fill-in"} · ${counted(model.contextTokens, "token")}`
              : "No model yet"}
          </p>
        </div>
        <dl>
          {Object.entries(load).map(([term, value]) => (
            <div key={term}>
              <dt>{term}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
      </header>
      {model?.family && (
        <div class="plots">
          <Plot
            {...props}
            title="Latency"
            format={duration}
            lines={[
              { figure: "medianMs", label: "median" },
              { figure: "p90Ms", label: "p90" },
            ]}
          />
          <Plot
            {...props}
            title="Warm hits"
            format={percent}
            top={1}
            lines={[{ figure: "warmShare", label: "of keystrokes" }]}
          />
          <Plot
            {...props}
            title="Acceptance"
            format={percent}
            top={1}
            lines={[{ figure: "acceptedShare", label: "of suggestions" }]}
          />
        </div>
      )}
      <Workers pool={props.pool} />
    </section>
  );
}
