import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { editKeys, hashOf, type Key } from "../../gateway/access/keys-file.ts";
import { type GatewaySettings, startGateway } from "../../gateway/gateway.ts";
import { inProcessQueue } from "../../queue/in-process.ts";
import type { Consumer, Dispatcher } from "../../queue/transport.ts";
import { CARD, quiet } from "../queue/puppet.ts";
import { scratchFolder } from "../support/scratch.ts";

export const USAGE = {
  promptTokens: 1,
  cachedTokens: 0,
  promptMs: 0,
  outputTokens: 0,
  outputMs: 0,
  waitMs: 0,
  typedThrough: 0,
  truncated: false,
};

export const instant: Consumer = {
  card: CARD,
  capacity: 4,
  run: async (_job, emit) => emit({ type: "end", choice: 0, finish: { reason: "end" }, usage: USAGE }),
};

/** A gateway in this process, until the test ends. */
export async function openGateway(
  settings: Partial<GatewaySettings>,
  queue: Dispatcher = inProcessQueue(instant),
  log = quiet,
) {
  const gateway = await startGateway(
    { host: "127.0.0.1", port: 0, pool: "default", maxTokens: 8, ...settings },
    queue,
    log,
  );
  onTestFinished(() => gateway.close());
  return gateway.url;
}

/** Each key's secret is `secret of NAME`. */
export async function keysFileOf(...keys: Omit<Key, "sha256">[]): Promise<string> {
  const path = join(scratchFolder(), "keys.json");
  await editKeys(path, () => keys.map((key) => ({ ...key, sha256: hashOf(`secret of ${key.name}`) })));
  return path;
}

export const as = (name: string) => ({ authorization: `Bearer secret of ${name}` });

/** Resolves with the response's head. `fetch` would not send a `Host` of the test's choosing. */
export async function begin(url: string, headers: Record<string, string> = {}, fields = {}): Promise<IncomingMessage> {
  const body = JSON.stringify({ prompt: "x", ...fields });
  const [response] = await once(request(`${url}/completion`, { method: "POST", headers }).end(body), "response");
  return response;
}

export async function ask(...call: Parameters<typeof begin>) {
  const response = await begin(...call);
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

export const statusOf = async (...call: Parameters<typeof begin>) => (await ask(...call)).status;
