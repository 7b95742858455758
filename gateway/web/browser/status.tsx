import type { VNode } from "preact";
import { counted } from "./format.ts";
import type { Fleet } from "./use-fleet.ts";

export function Status({ fleet }: { fleet: Fleet }): VNode {
  const [tone, text] = summarise(fleet);
  return (
    <span class={`status ${tone}`} role="status">
      {text}
    </span>
  );
}

function summarise({ report, error }: Fleet): [tone: "good" | "poor" | "neutral", text: string] {
  if (error?.status === 401) return ["neutral", "Key needed"];
  if (error) return ["poor", error.status === 403 ? "Refused" : "Offline"];
  if (!report) return ["neutral", "Connecting"];
  if (!report.connected) return ["poor", "No Redis"];
  const { length } = report.pools.flatMap(({ workers }) => workers);
  return length > 0 ? ["good", counted(length, "worker")] : ["poor", "No workers"];
}
