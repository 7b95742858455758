import { qwenPrompt } from "../clients/continue.ts";
import { type Call, Refusal } from "../clients/http.ts";
import { ask } from "../clients/reply.ts";
import { sourceFiles } from "../data/source-files.ts";
import { cycle, inGroups, inTurn, range } from "../lists.ts";
import type { Step } from "../measure/interleave.ts";
import * as metrics from "../measure/metrics.ts";
import type { Options } from "../options.ts";
import type { Server } from "../servers/server.ts";
import { keyOf, type Workload } from "./workload.ts";

/** Characters of code in a request. */
export const SIZES = { small: 256, large: 16_384 };
export type Size = keyof typeof SIZES;

type Route = (prefix: string, suffix: string) => Omit<Call, "key">;

const ONE_TOKEN = { max_tokens: 1, temperature: 0 };
const withSuffix =
  (path: string): Route =>
  (prompt, suffix) => ({ path, body: { model: "any", prompt, suffix, ...ONE_TOKEN } });

const ROUTES = {
  "/infill": (input_prefix, input_suffix) => ({ path: "/infill", body: { input_prefix, input_suffix, ...ONE_TOKEN } }),
  "/completion": (prefix, suffix) => ({
    path: "/completion",
    body: { prompt: qwenPrompt(prefix, suffix), ...ONE_TOKEN },
  }),
  "/v1/completions": withSuffix("/v1/completions"),
  "/beta/completions": withSuffix("/beta/completions"),
  "/v1/fim/completions": withSuffix("/v1/fim/completions"),
  "/api/generate": (prompt, suffix) => ({
    path: "/api/generate",
    body: { model: "any", prompt, suffix, stream: false, options: { num_predict: 1, temperature: 0 } },
  }),
  "Tabby segments (no token limit)": (prefix, suffix) => ({
    path: "/v1/completions",
    body: { segments: { prefix, suffix } },
  }),
} satisfies Record<string, Route>;

/** Requests that differ only in a number at the cursor: the prompt is cached, but no answer is. */
function calls(options: Options, route: Route, size: Size, editor: string): (index: number) => Call {
  const code = cycle(sourceFiles("typescript", options.seed), 0).text.repeat(2).slice(0, SIZES[size]);
  const cut = code.indexOf("\n", code.length * 0.75) + 1;
  return (index) => ({
    key: keyOf(options, editor),
    ...route(`${code.slice(0, cut)}const n${index} =`, `\n${code.slice(cut)}`),
  });
}

export function addedLatency(options: Options, size: Size, requests = 200): Workload {
  const call = calls(options, ROUTES["/infill"], size, size);
  // The first blocks give V8 time to compile the path, as it has in any server that is in use.
  const [blockSize, warmUpBlocks] = [requests / 4, 4];
  return {
    description: `What the client waits beyond the engine's own time, ${SIZES[size]}-byte /infill requests`,
    slots: 1,
    steps: inGroups(range(warmUpBlocks * blockSize + (options.requests ?? requests)), blockSize).map(
      (block, index) => ({
        opening: index < warmUpBlocks,
        run: (server) => inTurn(block, (at) => ask(server, call(at))),
      }),
    ),
    metrics: [metrics.addedLatency(50), metrics.addedLatency(90), metrics.latency(50), metrics.requestCount],
  };
}

export function everyRoute(options: Options, size: Size): Workload {
  const steps = Object.entries<Route>(ROUTES).flatMap(([label, route], editor): Step[] => {
    const call = calls(options, route, size, `${size}-${editor}`);
    const refusing = new Set<Server>();
    const open = async (server: Server) => {
      try {
        return [await ask(server, call(0))];
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        console.error(`Not measured: ${error.message}`);
        refusing.add(server);
        return [];
      }
    };
    const run = (server: Server) =>
      inTurn(range(refusing.has(server) ? 0 : (options.requests ?? 20)), async (index) => ({
        ...(await ask(server, call(index + 1))),
        label,
      }));
    return [{ opening: true, run: open }, { run }];
  });
  return {
    description: `One token from each route, ${SIZES[size]} bytes of code, the prompt cached`,
    slots: 1,
    steps,
    metrics: Object.keys(ROUTES).map((label) => ({ ...metrics.latency(50, label), better: undefined })),
  };
}

export function gatewayLoad(options: Options): Workload {
  const connections = 32;
  const call = calls(options, ROUTES["/infill"], "large", "load");
  // Serialised ahead, so that the load generator leaves the machine to the gateway.
  const ready = range(connections).map((index) => ({
    ...call(index),
    body: Buffer.from(JSON.stringify(call(index).body)),
  }));
  const run = async (server: Server) =>
    (await Promise.all(ready.map((one) => inTurn(range(options.requests ?? 60), () => ask(server, one))))).flat();
  return {
    description: `The gateway on one core, ${connections} connections of ${SIZES.large}-byte requests, a worker that answers at once`,
    slots: connections,
    steps: range(6).map((index) => ({ opening: index === 0, run })),
    metrics: [
      metrics.requestRatePerCore,
      metrics.requestRate,
      metrics.latency(50),
      metrics.memory,
      metrics.requestCount,
    ],
  };
}
