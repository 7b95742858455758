import type { VNode } from "preact";
import type { PoolReport } from "../../fleet-report.ts";
import { Bar } from "../bar.tsx";

export function Workers({ pool: { name, workers } }: { pool: PoolReport }): VNode {
  if (workers.length === 0) {
    return (
      <p class="empty">
        No worker is serving this pool. A scaler starts one at the first request; by hand, run{" "}
        <code>midfill worker --pool {name}</code>.
      </p>
    );
  }
  return (
    <table class="workers" aria-label="Workers">
      <thead>
        <tr>
          <th>Worker</th>
          <th>Device</th>
          <th>Model</th>
          <th>Slots in use</th>
        </tr>
      </thead>
      <tbody>
        {workers.map(({ name, device, model, slots, busySlots }) => (
          <tr>
            <td>{name}</td>
            <td>{device}</td>
            <td>{model}</td>
            <td>
              {busySlots} <span class="muted">of {slots}</span>
              <Bar part={busySlots} whole={slots} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
