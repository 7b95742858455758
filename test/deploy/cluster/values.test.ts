import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { commandWithSettings } from "../../../cli/settings.ts";
import { DEFAULT_TUNING } from "../../../scaler/policy.ts";
import { REPOSITORY } from "../../support/cache.ts";
import { CHART, example, helmProgram, render, run } from "./helm.ts";

const read = (path: string) => parse(readFileSync(join(CHART, path), "utf8"));
const podsOf = (objects) =>
  objects.flatMap((object) => (object.kind === "Pod" ? object : (object.spec?.template ?? [])));
const componentOf = ({ metadata }) => metadata.labels["app.kubernetes.io/component"];
const containerOf = (deployment) => deployment.spec.template.spec.containers[0];
const envOf = (deployment) =>
  Object.fromEntries(containerOf(deployment).env.map(({ name, value, valueFrom }) => [name, value ?? valueFrom]));

test("the chart has the package's version and the scaler's defaults", () => {
  expect(read("Chart.yaml").appVersion).toBe(
    JSON.parse(readFileSync(join(REPOSITORY, "package.json"), "utf8")).version,
  );
  expect(read("values.yaml").scaling).toMatchObject(DEFAULT_TUNING);
});

describe.skipIf(helmProgram.missing)("the chart", () => {
  test.for(["cpu", "production"])(
    "passes the linter, and sets only flags that exist, in the %s example",
    async (name) => {
      await run(
        helmProgram.path(),
        ["lint", CHART, "--strict", "--set", "image.registry=r", ...example(name)],
        "/dev/null",
      );
      const { find } = await render({ workers: { modelSha256: "a".repeat(64) } }, ...example(name));
      for (const component of ["gateway", "worker-default", "scaler"]) {
        const deployment = find("Deployment", component);
        const known = commandWithSettings(containerOf(deployment).args[0]).options.map(({ envVar }) => envVar);
        const given = Object.keys(envOf(deployment)).filter((variable) => variable.startsWith("MIDFILL_"));
        expect(known).toEqual(expect.arrayContaining(given));
      }
    },
  );

  test("never renders keys without a cluster, and with existing Secrets renders the same each time", async () => {
    expect((await render()).find("Secret", "keys")).toBeUndefined();
    const [first, second] = await Promise.all([1, 2].map(() => render({}, ...example("production"))));
    expect(first.text).toBe(second.text);
  });

  test("gives every Pod a read-only root and no Service variables, and only the scaler a token", async () => {
    const pods = podsOf((await render()).objects);
    expect(pods.map(componentOf)).toEqual(["gateway", "redis", "scaler", "worker", "test"]);
    for (const { spec } of pods) {
      expect([spec.enableServiceLinks, spec.containers[0].securityContext.readOnlyRootFilesystem]).toEqual([
        false,
        true,
      ]);
    }
    expect(pods.filter(({ spec }) => spec.automountServiceAccountToken !== false).map(componentOf)).toEqual(["scaler"]);
  });

  test("opens each port only to those who use it", async () => {
    const { objects } = await render({}, ...example("production"));
    const selected = ({ matchLabels }) =>
      podsOf(objects).filter(({ metadata }) =>
        Object.keys(matchLabels).every((name) => metadata.labels[name] === matchLabels[name]),
      );
    const namesOf = ({ podSelector, namespaceSelector }) =>
      podSelector ? [...new Set(selected(podSelector).map(componentOf))] : Object.values(namespaceSelector.matchLabels);
    const openings = objects
      .filter(({ kind }) => kind === "NetworkPolicy")
      .flatMap(({ spec }) =>
        spec.ingress.map(
          ({ from, ports }) => `${from.flatMap(namesOf).join()} to ${namesOf(spec).join()} on ${ports[0].port}`,
        ),
      );
    expect(openings).toEqual([
      "scaler,monitoring to gateway,redis,scaler,worker,test on 9464",
      "test,ingress-nginx to gateway on 8012",
      "gateway,worker to redis on 6379",
    ]);
  });

  test("leads the Ingress, under TLS and unbuffered, to a Service without the metrics", async () => {
    const { find } = await render({ ingress: { annotations: { own: "yes" } } }, ...example("production"));
    const { metadata, spec } = find("Ingress", "gateway");
    expect(metadata.annotations).toMatchObject({ own: "yes", "nginx.ingress.kubernetes.io/proxy-buffering": "off" });
    expect(spec.tls).toEqual([{ hosts: [spec.rules[0].host], secretName: "midfill-tls" }]);
    expect(spec.rules[0].http.paths[0].backend.service).toEqual({ name: "midfill-gateway", port: { name: "http" } });
    expect(find("Service", "gateway").spec.ports).toEqual([{ name: "http", port: 8012, targetPort: "http" }]);
  });

  test("requires the GPU of a GPU pool, and lets a pool override the defaults with zero", async () => {
    const { find } = await render({ pools: { small: { gpus: 0, min: 0 } } });
    const [gpu, cpu] = [find("Deployment", "worker-default"), find("Deployment", "worker-small")];
    expect([envOf(gpu).MIDFILL_GPU, containerOf(gpu).resources.limits]).toEqual(["require", { "nvidia.com/gpu": 1 }]);
    expect([envOf(cpu).MIDFILL_GPU, containerOf(cpu).resources.limits]).toEqual(["off", undefined]);
    expect(JSON.parse(envOf(find("Deployment", "scaler")).MIDFILL_POOLS).small.min).toBe(0);
  });

  test("lets a pool replace the model volume, or do without it", async () => {
    const workers = { model: "base.gguf", modelVolume: { persistentVolumeClaim: { claimName: "models" } } };
    const nfs = { server: "files", path: "/models" };
    const pools = { other: { modelVolume: { nfs } }, chat: { model: "hf:a/b/c.gguf", modelVolume: {} } };
    const { find } = await render({ workers, pools });
    const modelOf = (pool: string) => {
      const deployment = find("Deployment", `worker-${pool}`);
      const { name: _, ...source } = deployment.spec.template.spec.volumes.find(({ name }) => name === "models");
      return [envOf(deployment).MIDFILL_MODEL, source];
    };
    expect(["default", "other", "chat"].map(modelOf)).toEqual([
      ["/models/base.gguf", workers.modelVolume],
      ["/models/base.gguf", { nfs }],
      ["hf:a/b/c.gguf", { emptyDir: { sizeLimit: "20Gi" } }],
    ]);
  });

  test("names every pool to the gateway, unless an alias takes the name", async () => {
    const { find } = await render({ pools: { trial: {} }, gateway: { aliases: { default: "default:9,trial:1" } } });
    expect(envOf(find("Deployment", "gateway")).MIDFILL_ALIASES).toBe("trial=trial; default=default:9,trial:1");
  });

  test("lets settings and variables replace its own, with numbers as they were written", async () => {
    const fromSecret = { secretKeyRef: { name: "redis", key: "url" } };
    const gateway = { settings: { "deadline-ms": 3_000_000, host: "::" }, env: { MIDFILL_REDIS_URL: fromSecret } };
    const { find, objects } = await render({ gateway, redis: { url: "rediss://elsewhere" } });
    const env = envOf(find("Deployment", "gateway"));
    expect(env).toMatchObject({ MIDFILL_DEADLINE_MS: "3000000", MIDFILL_HOST: "::", MIDFILL_REDIS_URL: fromSecret });
    expect(env).not.toHaveProperty("MIDFILL_REDIS_PASSWORD");
    expect(objects.filter(({ metadata }) => metadata.name === "midfill-redis")).toEqual([]);
  });

  test("gives the proxy to the workers alone", async () => {
    const { find } = await render({ hub: { proxy: "http://proxy:3128" } });
    expect(envOf(find("Deployment", "worker-default"))).toMatchObject({
      NODE_USE_ENV_PROXY: "1",
      HTTPS_PROXY: "http://proxy:3128",
    });
    expect(envOf(find("Deployment", "scaler"))).not.toHaveProperty("HTTPS_PROXY");
  });

  test("fixes the replicas only when nothing scales them", async () => {
    const { find } = await render({ scaling: { mode: "none" }, workers: { min: 3 } });
    expect(find("Deployment", "worker-default").spec.replicas).toBe(3);
    expect(find("Role", "scaler")).toBeUndefined();
  });

  test("carries the rules and the dashboard unchanged", async () => {
    const { find } = await render({}, ...example("production"));
    expect(find("PrometheusRule", "rules").spec).toEqual(read("files/rules.yaml"));
    expect(JSON.parse(find("ConfigMap", "dashboard").data["midfill.json"])).toEqual(read("files/dashboard.json"));
  });

  test.for<[object, string]>([
    [{ pools: { default: { gpu: 2 } } }, "gpu"],
    [{ pools: { Big_Pool: {} } }, "Big_Pool"],
    [{ workers: { min: 5 } }, "above its max of 4"],
    [{ pools: { default: null, main: {} } }, "neither a pool nor an alias"],
    [{ workers: { modelVolume: { nfs: {} } } }, "Set its model to a file in it"],
    [{ workers: { modelVolume: { nfs: {} }, model: "hf:a/b/c.gguf" } }, "or its modelVolume to {}"],
    [{ scaling: { mode: "keda" } }, "KEDA needs scaling.prometheusUrl"],
    [{ scaling: { workingHours: { start: "22:00" } } }, "must end after they start"],
  ])("refuses %j", async ([values, message]) => {
    await expect(render(values)).rejects.toMatchObject({ stderr: expect.stringContaining(message) });
  });
});
