import { unescape } from "node:querystring";
import { z } from "zod";
import { report } from "./report.ts";

/** Longer than a job may wait in the queue, so that the gateway's own explanation comes first. */
const PATIENCE_MS = 60_000;
const MAX_QUOTED_CHARACTERS = 200;
const FILL_IN = { prompt: "def mean(values):\n    return ", suffix: "\n", max_tokens: 16, stop: "\n" };

const failure = z.object({ error: z.object({ message: z.string() }) });
const health = z.object({ status: z.literal("ok") });
const models = z.object({ data: z.array(z.object({ id: z.string() })).min(1) });
const completion = z.object({ choices: z.array(z.object({ text: z.string() })) });

/** Asks a gateway for what an editor would, and stops at the first thing that fails. */
export async function checkGateway(url: string, givenKey: string | undefined): Promise<void> {
  const { base, keyInUrl } = readAddress(url);
  const key = givenKey ?? keyInUrl;
  const step = async (label: string, path: string, describe: (reply: string) => string, body?: object) => {
    try {
      report(label, describe(await request(base + path, key, body)));
    } catch (error) {
      const { message, cause } = error as Error & { cause?: NodeJS.ErrnoException };
      throw new Error(`${label} failed at ${base}${path}: ${cause?.message || cause?.code || message}`);
    }
  };
  await step("Health", "/health", (reply) => read(health, reply).status);
  await step("Models", "/v1/models", namesOf);
  await step("Completion", "/v1/completions", (reply) => suggestionOf([reply]), FILL_IN);
  await step("Stream", "/v1/completions", (reply) => suggestionOf(messagesOf(reply)), { ...FILL_IN, stream: true });
}

/** The address may hold a key, so no message quotes it as it was given. */
function readAddress(url: string): { base: string; keyInUrl: string } {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new Error("--url takes an address such as http://127.0.0.1:8012");
  }
  const { origin, pathname, username, password } = new URL(url);
  // Plugins are given the address with /v1, so that is the one that people have at hand.
  return { base: origin + pathname.replace(/(\/v1)?\/*$/, ""), keyInUrl: unescape(password || username) };
}

async function request(url: string, key: string | undefined, body: object | undefined): Promise<string> {
  const response = await fetch(url, {
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    signal: AbortSignal.timeout(PATIENCE_MS),
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  });
  const reply = await response.text();
  if (response.ok) return reply;
  const remedy = response.status === 401 && !key ? " (give a key with --key)" : "";
  throw new Error(`status ${response.status}: ${complaintIn(reply)}${remedy}`);
}

function namesOf(reply: string): string {
  const names = read(models, reply).data.map(({ id }) => id);
  return names.join(", ");
}

function suggestionOf(messages: string[]): string {
  const choices = messages.flatMap((message) => read(completion, message).choices);
  if (choices.length === 0) throw new Error("the reply holds no suggestion");
  return JSON.stringify(choices.map(({ text }) => text).join(""));
}

function messagesOf(stream: string): string[] {
  const messages = stream.match(/(?<=^data: ).*/gm) ?? [];
  const last = messages.pop() ?? stream;
  if (last !== "[DONE]") throw new Error(`the stream did not reach its end: ${complaintIn(last)}`);
  return messages;
}

function read<Value>(schema: z.ZodType<Value>, reply: string): Value {
  const { data } = schema.safeParse(parseJson(reply));
  if (data === undefined) throw new Error(`unexpected reply: ${complaintIn(reply)}`);
  return data;
}

/** The gateway's own message, or else the start of whatever answered in its place. */
function complaintIn(reply: string): string {
  return failure.safeParse(parseJson(reply)).data?.error.message ?? reply.trim().slice(0, MAX_QUOTED_CHARACTERS);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
