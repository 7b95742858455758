import { readFileSync } from "node:fs";
import { join } from "node:path";

const HOUR = 3600;

export interface TracedRequest {
  atSeconds: number;
  promptTokens: number;
  outputTokens: number;
}

/** `data` is the folder that holds `azure-llm-trace/`, from github.com/Azure/AzurePublicDataset. */
export function readTrace(data: string): TracedRequest[] {
  const [, ...rows] = readFileSync(join(data, "azure-llm-trace/AzureLLMInferenceTrace_code.csv"), "utf8")
    .trim()
    .split("\n");
  return fromZero(
    rows.map((row) => {
      const [time, prompt, output] = row.split(",");
      return { atSeconds: Date.parse(`${time}Z`) / 1000, promptTokens: Number(prompt), outputTokens: Number(output) };
    }),
  );
}

/** By time. */
export function halvesOf(trace: TracedRequest[]): [TracedRequest[], TracedRequest[]] {
  const middle = trace.findIndex(({ atSeconds }) => atSeconds >= (trace.at(-1)?.atSeconds ?? 0) / 2);
  return [trace.slice(0, middle), fromZero(trace.slice(middle))];
}

/** A made-up day from midnight: `trace` over and over, whole from 08:00 to 18:00 and with one request in 20 otherwise. */
export function dayOf(trace: TracedRequest[]): TracedRequest[] {
  const period = Math.ceil(trace.at(-1)?.atSeconds ?? 0);
  const repeated = Array.from({ length: Math.ceil((24 * HOUR) / period) }, (_, round) =>
    trace.map((request) => ({ ...request, atSeconds: request.atSeconds + round * period })),
  );
  return repeated
    .flat()
    .filter(({ atSeconds }, index) => atSeconds < 24 * HOUR && (isWorkingTime(atSeconds) || index % 20 === 0));
}

const isWorkingTime = (seconds: number): boolean => seconds >= 8 * HOUR && seconds < 18 * HOUR;

function fromZero(trace: TracedRequest[]): TracedRequest[] {
  const start = trace[0]?.atSeconds ?? 0;
  return trace.map((request) => ({ ...request, atSeconds: request.atSeconds - start }));
}
