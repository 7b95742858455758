import { pino } from "pino";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { Deployments } from "../../../scaler/deployments.ts";
import type { MetricsSource } from "../../../scaler/metrics-source.ts";
import { Scaler, type ScalerSettings } from "../../../scaler/scaler.ts";
import { type ControlPlane, controlPlaneMissing, startControlPlane } from "./control-plane.ts";

const POOL = { name: "default", deployment: "midfill-worker-default", min: 0, max: 4, workingHoursMin: 2 };
const AT_ONCE = { utilization: 1, holdSeconds: 0, stepSeconds: 0, idleSeconds: 0 };

describe.skipIf(controlPlaneMissing)("the scaler, under the chart's service account", () => {
  let plane: ControlPlane;
  beforeAll(async () => {
    plane = await startControlPlane();
    return () => plane.stop();
  });

  async function install(namespace: string, settings: Partial<ScalerSettings> = {}, values = {}) {
    const cluster = await plane.createNamespace(namespace);
    await cluster.deploy(values);
    vi.stubEnv("KUBECONFIG", await cluster.kubeconfigAs("midfill-scaler"));
    const source = vi.fn<MetricsSource>();
    const warnings: object[] = [];
    const log = pino({ level: "warn" }, { write: (line) => warnings.push(JSON.parse(line)) });
    const scaler = new Scaler(
      { ...AT_ONCE, pools: [POOL], remove: "coldest", ...settings },
      source,
      new Deployments(),
      log,
    );
    /** The replicas after a round that reads this. */
    const after = async (reading: number | undefined | Error, warmth: [string, number][] = []) => {
      if (reading instanceof Error) source.mockRejectedValue(reading);
      else
        source.mockResolvedValue(
          new Map(reading === undefined ? [] : [["default", { demand: reading, warmth: new Map(warmth) }]]),
        );
      await scaler.round();
      return cluster.replicas();
    };
    const workers = async () => (await cluster.pods("worker")).map(({ metadata }) => metadata.name);
    return { cluster, scaler, after, workers, warnings };
  }

  test("removes the coldest worker each time, and touches no other Pod", async () => {
    const { cluster, after, workers, warnings } = await install("coldest");
    await expect.poll(workers).toHaveLength(1);
    const [oldest] = await workers();
    expect(await after(4)).toBe(4);
    await expect.poll(workers).toHaveLength(4);
    for (const pod of await cluster.pods("worker")) await cluster.setStatus(pod, "Running", true);
    await cluster.kubectl(["rollout", "status", "deployment/midfill-worker-default"]);

    const [gateway] = await cluster.pods("gateway");
    const coldestFirst = [oldest, ...(await workers()).filter((name) => name !== oldest)];
    const names = [...coldestFirst, gateway.metadata.name];
    for (let removed = 1; removed < 4; removed++) {
      // The controller may not have heard of the last costs yet, and takes those for 0. The coldest is below that too.
      await after(
        1,
        names.map((name, index) => [name, index - 1]),
      );
      await expect.poll(async () => new Set(await workers())).toEqual(new Set(coldestFirst.slice(removed)));
    }
    expect(JSON.stringify(await cluster.pods("gateway"))).not.toContain("deletion-cost");
    expect(warnings).toEqual([]);
  });

  test("holds still without metrics, and keeps the floor of working hours even then", async () => {
    let working = false;
    const { after, scaler } = await install("blind", { workingHours: () => working });
    expect([await after(3), await after(new Error("refused")), await after(undefined)]).toEqual([3, 3, 3]);
    expect(await scaler.metrics.metrics()).toContain('midfill_scaler_failures_total{pool="default",step="read"} 2');
    expect([await after(0), await after(0), await after(0), await after(undefined)]).toEqual([2, 1, 0, 0]);
    working = true;
    expect([await after(undefined), await after(0)]).toEqual([2, 2]);
  });

  test("scales what it can when a Deployment or the Pods are out of its reach, and says why", async () => {
    const pools = [{ ...POOL, name: "other", deployment: "midfill-gateway" }, POOL];
    const { after, scaler, warnings } = await install("partial", { pools }, { scaler: { remove: "any" } });
    expect([await after(2), await after(1, [["midfill-worker-default-a", 1]])]).toEqual([2, 1]);
    expect(scaler.isReady).toBe(false);
    const warning = (pool: string, text: string) =>
      expect.objectContaining({ pool, reason: expect.stringContaining(text) });
    expect(warnings).toContainEqual(warning("other", 'cannot get resource "deployments/scale"'));
    expect(warnings).toContainEqual(warning("default", 'cannot patch resource "pods"'));
  });

  test("has no right beyond any account's but to scale its pools and to patch Pods", async () => {
    const { cluster } = await install("rights");
    const rightsOf = async (account: string) => {
      const table = await cluster.kubectl(["auth", "can-i", "--list", `--as=system:serviceaccount:rights:${account}`]);
      return table.split("\n").map((row) => row.trim().replace(/ +/g, " "));
    };
    const anyones = await rightsOf("default");
    expect((await rightsOf("midfill-scaler")).filter((right) => !anyones.includes(right)).sort()).toEqual([
      "deployments.apps/scale [] [midfill-worker-default] [get patch]",
      "pods [] [] [patch]",
    ]);
  });
});
