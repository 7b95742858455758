import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Midfill } from "../../support/midfill.ts";
import { startMockHub } from "../../support/mock-hub.ts";
import { prometheusMissing, startPrometheus } from "../../support/prometheus.ts";
import { tinyModel } from "../../support/tiny-model.ts";
import { type ControlPlane, controlPlaneMissing, startControlPlane } from "./control-plane.ts";
import { example, render } from "./helm.ts";
import { startLocalNode } from "./local-node.ts";

const ONE_CORE = { requests: { cpu: 1 } };
const WAIT = ["--wait", "--timeout", "2m"];
const SLOWLY = { timeout: 90_000, interval: 250 };

async function complete(gateway: string, key: string, fields: object = {}): Promise<number> {
  const response = await fetch(`http://${gateway}:8012/v1/completions`, {
    method: "POST",
    headers: { Authorization: `Bearer ${key}` },
    body: JSON.stringify({ prompt: "def mean(values):\n", max_tokens: 4, ...fields }),
  });
  await response.text();
  return response.status;
}

describe.skipIf(controlPlaneMissing || process.platform !== "linux")("the chart's Pods, run as processes", () => {
  let plane: ControlPlane;
  beforeAll(async () => {
    plane = await startControlPlane();
    return () => plane.stop();
  });

  test("pass their probes and `helm test`, with a gated model, and take a new key", async () => {
    const model = readFileSync(await tinyModel());
    const hub = Object.assign(await startMockHub(model), { token: "hf_secret" });
    onTestFinished(() => hub.stop());
    const cluster = await plane.createNamespace("trial");
    await cluster.createSecret("hub", { token: hub.token });
    await cluster.createSecret("redis", { password: "a/b+c@d:e%$&=" });
    const node = startLocalNode(cluster);
    const modelSha256 = createHash("sha256").update(model).digest("hex");
    const values = {
      hub: { endpoint: hub.url, existingSecret: "hub" },
      redis: { existingSecret: "redis" },
      modelCache: { existingClaim: "cache" },
      pools: { default: { model: "hf:team/tiny/tiny.gguf", modelSha256, resources: ONE_CORE } },
    };
    await cluster.deploy(values, ...example("cpu"), ...WAIT);
    expect(readdirSync(join(node.folder, "cache"))).toContainEqual(expect.stringMatching(/tiny\.gguf$/));

    expect(await cluster.helm(["test", "midfill"])).toMatch(/Phase: +Succeeded/);
    expect(node.podsOf("test")[0].child.stdout).toMatch(/Completion.*\n.*Stream/);

    const gateway = node.addressOf("midfill-gateway");
    expect(await complete(gateway, "mf_guess")).toBe(401);
    const add = new Midfill(["keys", "add", "ada", "--secret", "trial/midfill-keys"], {
      KUBECONFIG: cluster.kubeconfig,
    });
    await add.exited;
    await expect.poll(() => complete(gateway, add.stdout.trim())).toBe(200);

    // With no Prometheus, the scaler has the gateway's word for the load.
    const [scaler] = node.podsOf("scaler");
    await whileFlooding(gateway, add.stdout.trim(), () => scaler.child.waitFor(/"from":1,"to":2/));
  });

  test.skipIf(prometheusMissing)("follow the load through Prometheus: up, down to zero, and awake", async () => {
    await plane.installDefinitions();
    const cluster = await plane.createNamespace("team");
    const node = startLocalNode(cluster);
    cpSync(await tinyModel(), join(node.folder, "models/tiny.gguf"));
    // The labels that the Prometheus operator gives a PodMonitor's targets.
    const labels = { namespace: "team", job: "team/midfill-metrics" };
    const prometheus = await startPrometheus({
      targets: [{ address: `${node.addressOf("midfill-metrics")}:9464`, labels }],
    });
    onTestFinished(() => prometheus.stop());
    const modelVolume = { persistentVolumeClaim: { claimName: "models" } };
    const values = {
      workers: { model: "tiny.gguf", modelVolume, min: 0 },
      pools: { default: { resources: ONE_CORE } },
      scaling: { prometheusUrl: prometheus.url, holdSeconds: 2, stepSeconds: 1, idleSeconds: 2 },
      scaler: { settings: { "interval-seconds": 1 } },
      monitoring: { podMonitor: true },
    };
    await cluster.deploy(values, ...example("cpu"), ...WAIT);
    const gateway = node.addressOf("midfill-gateway");
    const { key } = await cluster.secret("midfill-keys");
    const workers = async () => (await prometheus.query("max(midfill_pool_workers)"))[0]?.value;

    await whileFlooding(gateway, key, () => expect.poll(workers, SLOWLY).toBe(2));
    expect(await cluster.replicas()).toBe(2);
    const keda = await render({ ...values, scaling: { ...values.scaling, mode: "keda" } });
    const [trigger] = keda.find("ScaledObject", "worker-default").spec.triggers;
    const [seenByKeda] = await prometheus.query(trigger.metadata.query);
    expect(seenByKeda.value).toBeGreaterThan(0);

    // A cost on the last Pod shows that workers go by their Pods' names in the metrics.
    const costs = async () =>
      (await cluster.pods("worker")).map(({ metadata }) => Object.keys(metadata.annotations ?? {}));
    await expect.poll(costs, SLOWLY).toEqual([["controller.kubernetes.io/pod-deletion-cost"]]);
    await expect.poll(workers, SLOWLY).toBe(0);
    expect(await cluster.replicas()).toBe(0);

    expect(await complete(gateway, key)).toBe(503);
    await expect.poll(workers, SLOWLY).toBe(1);
    expect(await complete(gateway, key)).toBe(200);
  });
});

/** Keeps every slot of a worker busy until `until` is done. */
async function whileFlooding(gateway: string, key: string, until: () => Promise<unknown>): Promise<void> {
  let done = false;
  const editors = Array.from({ length: 6 }, async (_, editor) => {
    for (let count = 0; !done; count++) await complete(gateway, key, { prompt: `${editor} ${count}`, max_tokens: 200 });
  });
  try {
    await until();
  } finally {
    done = true;
    await Promise.all(editors);
  }
}
