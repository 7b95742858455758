import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { commandWithSettings } from "../../../cli/settings.ts";
import { DEFAULT_TUNING } from "../../../scaler/policy.ts";
import { REPOSITORY } from "../../support/cache.ts";
import { CHART, example, helmProgram, render, run } from "./helm.ts";

const read = (path: string) => parse(readFileSync(join(CHART, path), "utf8"));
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

  test("requires the GPU of a GPU pool, and lets a pool override the defaults with zero", async () => {
    const { find } = await render({ pools: { small: { gpus: 0, min: 0 } } });
    const [gpu, cpu] = [find("Deployment", "worker-default"), find("Deployment", "worker-small")];
    expect([envOf(gpu).MIDFILL_GPU, containerOf(gpu).resources.limits]).toEqual(["require", { "nvidia.com/gpu": 1 }]);
    expect([envOf(cpu).MIDFILL_GPU, containerOf(cpu).resources.limits]).toEqual(["off", undefined]);
    expect(JSON.parse(envOf(find("Deployment", "scaler")).MIDFILL_POOLS).small.min).toBe(0);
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
    [{ scaling: { mode: "keda" } }, "KEDA needs scaling.prometheusUrl"],
    [{ scaling: { workingHours: { start: "22:00" } } }, "must end after they start"],
  ])("refuses %j", async ([values, message]) => {
    await expect(render(values)).rejects.toMatchObject({ stderr: expect.stringContaining(message) });
  });
});
