import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Child } from "./child.ts";
import { freePort } from "./free-port.ts";

// conda-forge's package has no promtool, so these are not fetched.
const NEEDED = "Some tests need prometheus and promtool on PATH: apt-get install prometheus";
const installed = ["prometheus", "promtool"].every((name) => spawnSync(name, ["--version"]).status === 0);

/** For `skipIf`. Never true under CI, where the tests fail instead. */
export const prometheusMissing = !installed && !process.env.CI;
if (prometheusMissing) console.warn(`Skipped: ${NEEDED}`);

export interface Sample {
  labels: Record<string, string>;
  value: number;
}

export interface PrometheusOptions {
  /** `HOST:PORT`, alone or with the labels that service discovery would add. */
  targets: (string | { address: string; labels: Record<string, string> })[];
  ruleFiles?: string[];
}

function run(program: string, args: string[]): Child {
  if (!installed) throw new Error(NEEDED);
  return new Child(program, args);
}

export async function promtool(...args: string[]) {
  const child = run("promtool", args);
  return { code: await child.exited, output: child.stdout + child.stderr };
}

/** Scrapes and evaluates every second. It takes about five more to find its targets, so poll for the first sample. */
export async function startPrometheus({ targets, ruleFiles = [] }: PrometheusOptions) {
  const folder = mkdtempSync(join(tmpdir(), "midfill-prometheus-"));
  const groups = targets.map((target) =>
    typeof target === "string" ? { targets: [target] } : { targets: [target.address], labels: target.labels },
  );
  const config = {
    global: { scrape_interval: "1s", evaluation_interval: "1s" },
    rule_files: ruleFiles,
    scrape_configs: [{ job_name: "midfill", static_configs: groups }],
  };
  writeFileSync(join(folder, "config.json"), JSON.stringify(config));
  const address = `127.0.0.1:${await freePort()}`;
  const child = run("prometheus", [
    `--config.file=${join(folder, "config.json")}`,
    `--storage.tsdb.path=${join(folder, "data")}`,
    `--web.listen-address=${address}`,
  ]);
  await child.waitFor(/Server is ready to receive web requests/);

  const url = `http://${address}`;
  return {
    url,
    child,
    /** An instant query for a vector. One that Prometheus refuses throws. */
    async query(query: string): Promise<Sample[]> {
      const response = await fetch(`${url}/api/v1/query`, { method: "POST", body: new URLSearchParams({ query }) });
      const { data, error } = (await response.json()) as {
        data?: { result: { metric: Sample["labels"]; value: [number, string] }[] };
        error?: string;
      };
      if (!data) throw new Error(`${error}: ${query}`);
      return data.result.map(({ metric, value }) => ({ labels: metric, value: Number(value[1]) }));
    },
    async stop(): Promise<void> {
      await child.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export type Prometheus = Awaited<ReturnType<typeof startPrometheus>>;
