import { homedir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import type { GatewaySettings } from "../gateway/gateway.ts";
import { parseAliases } from "../gateway/routing/aliases.ts";
import { DEFAULT_DEADLINES, type Deadlines } from "../queue/admission.ts";
import { LAYOUTS } from "../queue/model-card.ts";
import { DEFAULT_TUNING } from "../scaler/policy.ts";
import { parsePools } from "../scaler/pools.ts";
import type { ScalerSettings } from "../scaler/scaler.ts";
import { parseWorkingHours } from "../scaler/working-hours.ts";
import { GPU_MODES } from "../worker/model/gpu-mode.ts";
import type { WorkerSettings } from "../worker/worker.ts";
import type { MetricsSettings } from "./metrics-server.ts";

interface CommonSettings {
  logLevel: string;
}

interface RedisSettings {
  redisUrl: string;
  redisPassword?: string;
}

interface ClusterSettings {
  namespace?: string;
  prometheusUrl?: string;
  prometheusSelector?: string;
  gatewayMetricsUrl?: string;
  intervalSeconds: number;
}

export interface SecretName {
  namespace: string;
  name: string;
}

export interface SettingsOf {
  serve: CommonSettings & MetricsSettings & GatewaySettings & Deadlines & WorkerSettings;
  gateway: CommonSettings & MetricsSettings & GatewaySettings & Deadlines & RedisSettings;
  worker: CommonSettings & MetricsSettings & WorkerSettings & RedisSettings;
  scaler: CommonSettings & MetricsSettings & ScalerSettings & ClusterSettings;
  check: CommonSettings & WorkerSettings & { url?: string; key?: string };
  keys: { keysFile?: string; secret?: SecretName };
}

export const wholeNumber = (least: number, most: number) => (text: string) => {
  const value = /^\s*\d+\s*$/.test(text) ? Number(text) : Number.NaN;
  if (value >= least && value <= most) return value;
  throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
};

/** Has commander name the flag ahead of a parser's complaint. */
const parsedBy =
  <Value>(parse: (text: string) => Value) =>
  (text: string) => {
    try {
      return parse(text);
    } catch (error) {
      throw new InvalidArgumentError((error as Error).message);
    }
  };

function share(text: string): number {
  const value = Number(text);
  if (value > 0 && value <= 1) return value;
  throw new InvalidArgumentError("It must be above 0 and at most 1.");
}

function httpUrl(text: string): string {
  if (/^https?:\/\/[^@]+$/i.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError("It must be an http:// or https:// address, without a login.");
}

function secretName(text: string): SecretName {
  const [, namespace, name] = /^([a-z0-9-]+)\/([a-z0-9][a-z0-9.-]*)$/.exec(text) ?? [];
  if (namespace && name) return { namespace, name };
  throw new InvalidArgumentError("It must be NAMESPACE/NAME.");
}

/** Every flag is also an environment variable: `--redis-url` is `MIDFILL_REDIS_URL`. */
function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`MIDFILL_${option.name().toUpperCase().replaceAll("-", "_")}`);
}

const count = (flag: string, description: string, least: number, most: number) =>
  setting(`${flag} <n>`, description).argParser(wholeNumber(least, most));

const keysFile = () => setting("--keys-file <path>", "the hashed keys, which a gateway reads again as they change");

const logLevel = setting("--log-level <level>", "the least that is logged")
  .choices(["debug", "info", "warn", "error"])
  .default("info");

const common = [
  setting("--pool <name>", "the pool that a worker serves, and a gateway's default").default("default"),
  logLevel,
];

const listening = [
  setting("--host <address>", "the address to listen on").default("127.0.0.1"),
  count("--metrics-port", "the port for Prometheus's metrics and for probes (default: none)", 0, 65_535),
];

const gateway = [
  count("--port", "the port to listen on", 0, 65_535).default(8012),
  count("--max-tokens", "the longest answer; requests for more are clamped", 1, 1_000_000).default(1024),
  setting("--chat-pool <name>", "the pool of chat requests that name none").default("chat"),
  keysFile(),
  setting("--access <mode>", "open serves anyone who can connect, on any address, without a key")
    .choices(["guarded", "open"])
    .default("guarded"),
  setting("--aliases <list>", "other names for pools, and splits: 'fast=small; default=main:90,trial:10'").argParser(
    parsedBy(parseAliases),
  ),
  count("--max-wait-ms", "how long a keystroke may wait for a worker", 1, 3_600_000).default(
    DEFAULT_DEADLINES.maxWaitMs,
  ),
  count("--deadline-ms", "how long it may then go without progress", 1, 3_600_000).default(
    DEFAULT_DEADLINES.deadlineMs,
  ),
];

const worker = [
  setting("--model <path>", "a GGUF file, or hf:USER/REPO/FILE.gguf (default: Qwen2.5-Coder, sized for the device)"),
  setting("--model-sha256 <hex>", "refuse a model whose file has another checksum"),
  setting("--models-dir <path>", "where downloaded models are kept").default(
    join(homedir(), ".cache", "midfill"),
    "~/.cache/midfill",
  ),
  setting("--family <name>", "the model's fill-in format: a known name, or a JSON file (default: detected)"),
  setting("--tokenizer-config <path>", "a tokenizer_config.json with the markers that the GGUF lacks"),
  setting("--chat-template <path>", "a Jinja file, in place of the model's own chat template"),
  setting("--layout <layout>", "where the lines being typed go in the prompt").choices(LAYOUTS).default("typed-last"),
  setting("--gpu <mode>", "require refuses to start unless every layer is on a GPU").choices(GPU_MODES).default("auto"),
  count("--threads", "CPU threads (default: the physical cores)", 1, 1024),
  count("--slots", "requests in one batch (default: 4 on a CPU, 8 on a GPU)", 1, 256),
  count("--context-size", "tokens in each slot", 256, 1_048_576).default(8192),
  count("--prefix-tokens", "the least that the model reads ahead of the cursor", 16, 1_048_576).default(768),
  count("--suffix-tokens", "the most that the model reads after the cursor", 1, 1_048_576).default(256),
  count("--cache-mb", "memory for the caches of editors without a slot", 0, 1_048_576).default(1024),
];

const redis = [
  setting("--redis-url <url>", "the Redis that gateways and workers share").default("redis://127.0.0.1:6379"),
  setting("--redis-password <password>", "its password as it is, in place of one in the URL"),
];

const seconds = (flag: string, description: string) => count(flag, description, 1, 86_400);

const scaler = [
  setting("--pools <json>", 'what to scale: {"default": {"deployment": "NAME", "min": 1, "max": 4}}')
    .argParser(parsedBy(parsePools))
    .makeOptionMandatory(),
  setting("--namespace <name>", "where the Deployments are (default: the Pod's own, or kubectl's)"),
  setting("--prometheus-url <url>", "the Prometheus that scrapes the gateways").argParser(httpUrl),
  setting("--prometheus-selector <labels>", 'picks this fleet out of others there: namespace="midfill"'),
  setting("--gateway-metrics-url <url>", "any gateway's /metrics, where there is no Prometheus")
    .argParser(httpUrl)
    .conflicts("prometheusUrl"),
  setting("--utilization <share>", "the share of a pool's slots that should be in use")
    .argParser(share)
    .default(DEFAULT_TUNING.utilization),
  seconds("--hold-seconds", "how long a worker stays after it was last needed").default(DEFAULT_TUNING.holdSeconds),
  seconds("--step-seconds", "the least time between two removals").default(DEFAULT_TUNING.stepSeconds),
  seconds("--idle-seconds", "how long the last worker stays, where min is 0").default(DEFAULT_TUNING.idleSeconds),
  count("--interval-seconds", "how often it looks; demand remembers a request for 30 s", 1, 25).default(5),
  setting("--working-hours <when>", "when workingHoursMin holds: 'Mon-Fri 08:00-19:00 Europe/Berlin'").argParser(
    parsedBy(parseWorkingHours),
  ),
  setting("--remove <which>", "which worker goes first; any needs no right to patch Pods")
    .choices(["coldest", "any"])
    .default("coldest"),
];

const secret = setting("--secret <namespace/name>", "a Kubernetes Secret that holds the keys, in place of a file")
  .argParser(secretName)
  .conflicts("keysFile");

const check = [
  setting("--url <url>", "check the gateway that runs there, and load no model"),
  setting("--key <key>", "the key to show that gateway"),
];

const OPTIONS_OF: Record<keyof SettingsOf, Option[]> = {
  serve: [...worker, ...gateway, ...listening, ...common],
  gateway: [...redis, ...gateway, ...listening, ...common],
  worker: [...redis, ...worker, ...listening, ...common],
  check: [...check, ...worker, ...common],
  scaler: [...scaler, ...listening, logLevel],
  keys: [keysFile(), secret],
};

export function commandWithSettings(name: keyof SettingsOf): Command {
  const command = new Command(name).showHelpAfterError(`See \`midfill ${name} --help\`.`);
  return OPTIONS_OF[name].reduce((withEarlier, option) => withEarlier.addOption(option), command);
}

/** A password that comes from a Secret may hold any character, and Kubernetes cannot percent-encode it. */
export function withRedisPassword<Settings extends RedisSettings>(settings: Settings): Settings {
  const { redisUrl, redisPassword } = settings;
  if (!redisPassword) return settings;
  const login = (_: string, user = "") => `://${user}:${encodeURIComponent(redisPassword)}@`;
  return { ...settings, redisUrl: redisUrl.replace(/:\/\/(?:([^:@]*).*@)?/, login) };
}

export function parseSettings<Name extends keyof SettingsOf>(name: Name, argv: string[]): SettingsOf[Name] {
  return commandWithSettings(name).parse(argv, { from: "user" }).opts() as SettingsOf[Name];
}
