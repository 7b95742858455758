import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { Child } from "../../support/child.ts";
import { prometheusMissing } from "../../support/prometheus.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { tinyModel } from "../../support/tiny-model.ts";
import { composeMissing, LocalProject, render } from "./compose.ts";
import { Builder, outsideNpm } from "./dockerfile.ts";

const TARGETS = ["gateway", "worker-cpu", "worker-cuda"];
const PASSWORD = "REDIS_PASSWORD=0a1b2c\n";

const tiniMissing = spawnSync("tini", ["--version"]).status !== 0 && !process.env.CI;
if (tiniMissing) console.warn("Skipped: The images' tests need tini on PATH: apt-get install tini");

describe.skipIf(composeMissing || prometheusMissing || tiniMissing)("the images", () => {
  let folder: string;
  let builder: Builder;

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "midfill-images-"));
    builder = new Builder(folder);
    for (const target of TARGETS) await builder.build(target);
  });

  afterAll(() => rmSync(folder, { recursive: true }));

  const pathIn = (target: string, path: string) => join(folder, target, "app", path);

  async function runImage(target: string, ...args: string[]) {
    const { root, entrypoint, env } = await builder.build(target);
    const [program = "", ...words] = entrypoint.map((word) => (word.startsWith("/") ? join(root, word) : word));
    const child = new Child(program, [...words, ...args], { cwd: root, env: { ...outsideNpm(), ...env } });
    return { code: await child.exited, output: child.stdout + child.stderr };
  }

  test.each(TARGETS)("%s holds the built program and its packages, and does not run as root", async (target) => {
    expect(readdirSync(pathIn(target, "."))).toEqual(["LICENSE", "dist", "node_modules", "package.json"]);
    expect(["vitest", "typescript"].filter((name) => existsSync(pathIn(target, `node_modules/${name}`)))).toEqual([]);
    expect((await builder.build(target)).user).toBe("1000:1000");
    console.log(
      `${target}: ${
        execFileSync("du", ["-sm", pathIn(target, ".")])
          .toString()
          .split("\t")[0]
      } MiB in /app`,
    );
  });

  test("the gateway has no engine, and each worker has the kernels of its device", () => {
    expect(readdirSync(pathIn("gateway", "node_modules")).filter((name) => /llama/.test(name))).toEqual([]);
    const gpuKernels = (target: string) =>
      readdirSync(pathIn(target, "node_modules/@node-llama-cpp")).filter((name) => /cuda|vulkan/.test(name));
    expect(gpuKernels("worker-cpu")).toEqual([]);
    expect(gpuKernels("worker-cuda")).toEqual(["linux-x64-cuda", "linux-x64-cuda-ext"]);
  });

  test.skipIf(existsSync("/dev/nvidiactl"))("the CUDA worker refuses to run without a GPU", async () => {
    const { code, output } = await runImage("worker-cuda", "worker", "--model", await tinyModel());
    expect([code, output]).toEqual([1, expect.stringContaining("--gpu require: no CUDA")]);
  });

  test("the gateway refuses to serve a network without keys", async () => {
    expect(await runImage("gateway", "gateway")).toEqual({
      code: 1,
      output: expect.stringContaining("there are no keys"),
    });
  });

  test("the gateway has the scaler's packages, so that the scaler gets as far as its settings", async () => {
    const pools = JSON.stringify({ default: { deployment: "worker", min: 1, max: 2 } });
    const { code, output } = await runImage("gateway", "scaler", "--pools", pools);
    expect([code, output]).toEqual([1, expect.stringContaining("Say where the metrics are")]);
  });

  test("as the compose file runs them, they pass their health checks, serve a completion and the page, and are scraped", async () => {
    const models = scratchFolder();
    copyFileSync(await tinyModel(), join(models, "tiny.gguf"));
    const dotEnv = `${PASSWORD}MODELS=${models}\nMIDFILL_MODEL=/models/tiny.gguf\nMIDFILL_THREADS=1\n`;
    const project = new LocalProject(await render(dotEnv, "--profile", "*"), builder);
    onTestFinished(() => project.stop());

    const keys = await project.run("keys", ["add", "ada"]);
    expect([await keys.exited, keys.stderr]).toEqual([0, expect.stringContaining('Added "ada"')]);
    const started = new Map<string, Child>();
    for (const name of ["redis", "gateway", "worker"]) {
      expect(await project.isHealthy(name)).toBe(false);
      started.set(name, await project.run(name));
      await expect.poll(() => project.isHealthy(name), { interval: 500 }).toBe(true);
    }
    await project.run("prometheus");

    const url = `http://${project.address("gateway:8012")}`;
    expect((await fetch(`${url}/infill`, { method: "POST", body: "{}" })).status).toBe(401);
    expect(await runImage("gateway", "check", "--url", url, "--key", keys.stdout.trim())).toEqual({
      code: 0,
      output: expect.stringMatching(/Completion +".+"/),
    });

    const page = await fetch(url, { headers: { Accept: "text/html" } });
    const script = /<script.* src="(.*?)"/.exec(await page.text())?.[1] ?? "no script";
    expect((await (await fetch(new URL(script, url))).blob()).type).toContain("javascript");

    const ask = async (path: string) =>
      (await fetch(`http://${project.address("prometheus:9090")}/api/v1/${path}`)).text();
    await expect.poll(() => ask("query?query=sum(up)")).toContain('"2"]');
    expect(await ask("rules")).toContain("MidfillShedding");

    // As `docker compose stop` does, through tini.
    expect([await started.get("gateway")?.stop(), await started.get("worker")?.stop()]).toEqual([0, 0]);
  });
});

describe.skipIf(composeMissing)("the compose file", () => {
  test("starts a gateway, a worker and Redis, and nothing else", async () => {
    expect(Object.keys(await render(PASSWORD))).toEqual(["gateway", "redis", "worker"]);
  });

  test("asks for a password for Redis", async () => {
    await expect(render("")).rejects.toThrow(/REDIS_PASSWORD.* in \.env/);
  });

  test("locks every container down, and publishes neither Redis nor metrics, and only on loopback", async () => {
    const services = Object.values(await render(PASSWORD, "--profile", "*"));
    for (const service of services) expect(service).toMatchObject({ read_only: true, cap_drop: ["ALL"] });
    const published = services.flatMap(({ ports = [] }) => ports.map(({ host_ip, target }) => `${host_ip}:${target}`));
    expect(published).toEqual(["127.0.0.1:8012", "127.0.0.1:3000", "127.0.0.1:9090"]);
  });

  test("mounts only files that exist", async () => {
    const volumes = Object.values(await render(PASSWORD, "--profile", "*")).flatMap(({ volumes = [] }) => volumes);
    expect(volumes.filter(({ type }) => type === "bind").map(({ source }) => existsSync(source))).toEqual(
      Array(4).fill(true),
    );
  });

  test("publishes the gateway where PUBLISH says", async () => {
    const { gateway } = await render(`${PASSWORD}PUBLISH=0.0.0.0:80\n`);
    expect(gateway?.ports).toMatchObject([{ host_ip: "0.0.0.0", published: "80", target: 8012 }]);
  });

  test("with the GPU option, gives the CUDA worker a GPU", async () => {
    const { worker } = await render(PASSWORD, "-f", "docker-compose.yml", "-f", "deploy/compose.gpu.yml");
    expect(worker).toMatchObject({
      build: { dockerfile: "deploy/Dockerfile", target: "worker-cuda" },
      deploy: { resources: { reservations: { devices: [{ driver: "nvidia", capabilities: ["gpu"] }] } } },
    });
  });

  test("builds the CUDA worker on the image that .env names, or else on the Dockerfile's", async () => {
    const withGpu = (dotEnv: string) => render(dotEnv, "-f", "docker-compose.yml", "-f", "deploy/compose.gpu.yml");
    expect((await withGpu(`${PASSWORD}CUDA_IMAGE=older\n`)).worker).toHaveProperty("build.args.CUDA_IMAGE", "older");
    expect(JSON.stringify((await withGpu(PASSWORD)).worker)).not.toContain('"CUDA_IMAGE":"');
  });
});
