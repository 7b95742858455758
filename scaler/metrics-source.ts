import { z } from "zod";

const DEMAND = "midfill_pool_demand";
const WARMTH = "midfill_pool_worker_warmth";
const PATIENCE_MS = 5_000;

interface Sample {
  labels: Record<string, string>;
  value: number;
}

export interface PoolReading {
  demand: number;
  /** By worker. */
  warmth: Map<string, number>;
}

/** Gives a reading for each pool whose demand is known. */
export type MetricsSource = () => Promise<Map<string, PoolReading>>;

const queryReply = z.object({
  data: z.object({
    result: z.array(z.object({ metric: z.record(z.string(), z.string()), value: z.tuple([z.number(), z.string()]) })),
  }),
});

/** `selector` tells this fleet's series from another's, as in `namespace="midfill"`. */
export function fromPrometheus(url: string, selector = ""): MetricsSource {
  const query = async (name: string): Promise<Sample[]> => {
    const address = new URL(url);
    address.pathname = address.pathname.replace(/\/*$/, "/api/v1/query");
    address.searchParams.set("query", `max by (pool, worker) (${name}{${selector}})`);
    const { data } = queryReply.parse(JSON.parse(await download(address)));
    return data.result.map(({ metric, value: [, value] }) => ({ labels: metric, value: Number(value) }));
  };
  return async () => readingsOf(...(await Promise.all([query(DEMAND), query(WARMTH)])));
}

/** Every gateway reports the whole fleet, so it does not matter which one answers. */
export function fromGateway(url: string): MetricsSource {
  return async () => {
    const page = await download(new URL(url));
    return readingsOf(samplesIn(page, DEMAND), samplesIn(page, WARMTH));
  };
}

function samplesIn(page: string, name: string): Sample[] {
  return Array.from(page.matchAll(new RegExp(`^${name}\\{(.*)\\} (\\S+)$`, "gm")), ([, labels = "", value]) => ({
    // The format's three escapes are all JSON's too.
    labels: Object.fromEntries(
      Array.from(labels.matchAll(/(\w+)=("(?:\\.|[^"\\])*")/g), ([, label, text = ""]) => [label, JSON.parse(text)]),
    ),
    value: Number(value),
  }));
}

function readingsOf(demands: Sample[], warmths: Sample[]): Map<string, PoolReading> {
  const readings = new Map<string, PoolReading>();
  for (const { labels, value } of demands) {
    if (Number.isFinite(value)) readings.set(labels.pool ?? "", { demand: value, warmth: new Map() });
  }
  for (const { labels, value } of warmths) readings.get(labels.pool ?? "")?.warmth.set(labels.worker ?? "", value);
  return readings;
}

async function download(url: URL): Promise<string> {
  const place = url.origin + url.pathname;
  const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch((error: Error) => {
    throw new Error(`${place}: ${((error.cause ?? error) as Error).message}`, { cause: error });
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${place} answered ${response.status}: ${text.trim().slice(0, 200)}`);
  return text;
}
