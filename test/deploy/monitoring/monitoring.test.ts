import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { METRICS_FLAGS, metricsAddress, scrape } from "../../metrics/scrape.ts";
import { REPOSITORY } from "../../support/cache.ts";
import { type Midfill, startMidfill } from "../../support/midfill.ts";
import { type Prometheus, prometheusMissing, promtool, startPrometheus } from "../../support/prometheus.ts";
import { redisMissing, startRedis } from "../../support/redis.ts";
import { tinyModel } from "../../support/tiny-model.ts";

const RULES = join(REPOSITORY, "helm/midfill/files/rules.yaml");
const RULE_TESTS = join(import.meta.dirname, "rules.test.yaml");
const read = (path: string) => readFileSync(path, "utf8");

const groups: { rules: { record?: string; alert?: string; expr: string }[] }[] = parse(read(RULES)).groups;
const rules = groups.flatMap((group) => group.rules);
const records = rules.flatMap(({ record }) => record ?? []);
const alerts = rules.flatMap(({ alert, expr }) => (alert ? [{ alert, expr }] : []));
const dashboard: {
  panels: { title: string; targets?: { expr: string }[] }[];
  templating: { list: { name: string; type: string; query: string }[] };
} = JSON.parse(read(join(REPOSITORY, "helm/midfill/files/dashboard.json")));
const panelQueries = dashboard.panels.flatMap(({ title, targets = [] }) =>
  targets.map(({ expr }) => ({ title, expr })),
);
const variables = dashboard.templating.list.filter(({ type }) => type === "query");
const manual = read(join(REPOSITORY, "docs/operations.md"));
const manualQueries = Array.from(manual.matchAll(/```promql\n(.*?)```/gs), ([, expr = ""]) => expr);

describe.skipIf(prometheusMissing)("the rules", () => {
  test("pass their promtool tests", async () => {
    expect(await promtool("test", "rules", RULE_TESTS)).toMatchObject({ code: 0 });
  });

  test.each(alerts)("$alert is made to fire in those tests, and is in the manual", ({ alert }) => {
    expect(read(RULE_TESTS)).toMatch(new RegExp(`alertname: ${alert}\\n.*\\n *exp_alerts`));
    expect(manual).toContain(`\`${alert}\``);
  });
});

describe.skipIf(prometheusMissing || redisMissing)("with Prometheus scraping a gateway and a worker", () => {
  let gateway: Midfill;
  let worker: Midfill;
  let redis: Awaited<ReturnType<typeof startRedis>>;
  /** Kubernetes's discovery adds a namespace, and the compose file's does not. */
  let inCluster: Prometheus;
  let inCompose: Prometheus;

  const post = async (path: string, body: object) =>
    (await fetch(gateway.url + path, { method: "POST", body: JSON.stringify(body) })).text();

  async function typeOneLine(): Promise<void> {
    const prefix = `value = ${Math.random()}\n`.repeat(12);
    for (const prompt of ["x", "x = "])
      await post("/infill", { input_prefix: prefix, prompt, input_suffix: "", n_predict: 4 });
    await post("/v1/events", { type: "select", completion_id: "id", choice_index: 0 });
  }

  beforeAll(async () => {
    const model = await tinyModel();
    redis = await startRedis();
    const flags = ["--redis-url", redis.url, ...METRICS_FLAGS];
    [gateway, worker] = await Promise.all([
      startMidfill("gateway", flags),
      startMidfill("worker", [...flags, "--model", model]),
    ]);
    const addresses = await Promise.all([gateway, worker].map(metricsAddress));
    inCompose = await startPrometheus({ targets: addresses, ruleFiles: [RULES] });
    const targets = addresses.map((address) => ({ address, labels: { namespace: "team" } }));
    inCluster = await startPrometheus({ targets, ruleFiles: [RULES] });

    const hasSeenTyping = async (prometheus: Prometheus) =>
      (await prometheus.query("pool:midfill_keystroke_duration_seconds:p90_5m > 0 and on () sum(up) == 2")).length > 0;
    await vi.waitUntil(
      async () => {
        await typeOneLine();
        return (await hasSeenTyping(inCompose)) && (await hasSeenTyping(inCluster));
      },
      { timeout: 120_000, interval: 250 },
    );
  });

  afterAll(() => Promise.all([inCluster, inCompose, gateway, worker, redis].map((part) => part.stop())));

  /** Fills in the variables as Grafana does: with one choice of each, and with "All". */
  const hasData = (expr: string) => async () => {
    const ask = async (prometheus: Prometheus, choice: object) => {
      const values: Record<string, string> = { ...choice, __rate_interval: "5m", __range: "6h" };
      const samples = await prometheus.query(expr.replace(/\$(\w+)/g, (variable, name) => values[name] ?? variable));
      return samples.some(({ value }) => Number.isFinite(value));
    };
    return (
      (await ask(inCluster, { namespace: "team", pool: "default" })) && ask(inCompose, { namespace: ".*", pool: ".*" })
    );
  };

  test.each(panelQueries)("the panel $title has data", async ({ expr }) => {
    await expect.poll(hasData(expr)).toBe(true);
  });

  test.each(variables)("the variable $name has a choice", async ({ name, query }) => {
    const [, selector = "", label = ""] = /^label_values\((.*), (\w+)\)$/.exec(query) ?? [];
    const samples = await inCluster.query(selector.replace("$namespace", "team"));
    expect(samples.map(({ labels }) => labels[label])).toEqual([name === "pool" ? "default" : "team"]);
  });

  test.each(records)("%s is recorded", async (record) => {
    await expect.poll(hasData(record)).toBe(true);
  });

  // On a healthy fleet an alert returns nothing, as a misspelt one does. Without its thresholds it must return data.
  test.each(alerts)("$alert reads series that exist", async ({ expr }) => {
    const unfiltered = expr.replace(/ (>|==) (?=\d)/g, " $1 bool ").replace("absent(", "(");
    await expect.poll(hasData(unfiltered)).toBe(true);
  });

  test("the queries in the manual have data", async () => {
    expect(manualQueries).not.toEqual([]);
    for (const expr of manualQueries) await expect.poll(hasData(expr)).toBe(true);
  });

  test("no rule fails, and no alert is even pending", async () => {
    const response = await fetch(`${inCluster.url}/api/v1/rules`);
    const { data } = (await response.json()) as { data: { groups: { rules: { health: string }[] }[] } };
    expect(data.groups.flatMap((group) => group.rules.map(({ health }) => health))).toEqual(rules.map(() => "ok"));
    await expect.poll(() => inCluster.query('ALERTS{alertname!="MidfillSlowKeystrokes"}')).toEqual([]);
  });

  test("every metric passes promtool's lint, and is in the manual", async () => {
    for (const midfill of [gateway, worker]) {
      const { text } = await scrape(midfill);
      const input = `${text.match(/^(# \w+ )?midfill_.*/gm)?.join("\n")}\n`;
      expect(spawnSync("promtool", ["check", "metrics"], { input, encoding: "utf8" })).toMatchObject({
        status: 0,
        stderr: "",
      });
      for (const name of text.match(/(?<=^# TYPE )midfill_\w+/gm) ?? []) expect(manual).toContain(`\`${name}\``);
    }
  });
});
