import { hash } from "node:crypto";
import { readdirSync, readFileSync, truncateSync } from "node:fs";
import { relative } from "node:path";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { defaultModel, resolveModel } from "../../worker/model/download.ts";
import { Child } from "../support/child.ts";
import { startMockHub } from "../support/mock-hub.ts";
import { scratchFile, scratchFolder } from "../support/scratch.ts";
import { tinyModel } from "../support/tiny-model.ts";
import { ownWorker } from "./tiny-worker.ts";

const MIB = 2 ** 20;
const NAME = "hf:team/coder-GGUF/coder.gguf";
// 43 MiB: several of the downloader's 5 MiB chunks, which are what it resumes from.
const modelPath = await tinyModel({ vocabulary: "qwen2" });
const model = readFileSync(modelPath);
const isWhole = (path) => readFileSync(path).equals(model);

describe("a remote model", () => {
  let hub;
  let folder;

  beforeEach(async () => {
    hub = await startMockHub(model);
    folder = scratchFolder();
    // Keeps the progress bars out of the test report.
    vi.spyOn(process.stdout, "write").mockReturnValue(true);
    for (const method of ["info", "log"]) vi.spyOn(console, method).mockReturnValue();
    // No setting of the developer's own may send these requests, or a real token, anywhere.
    vi.stubEnv("MODEL_ENDPOINT", undefined).stubEnv("HF_ENDPOINT", hub.url).stubEnv("HF_TOKEN", "test-token");
    return () => {
      hub.stop();
      vi.restoreAllMocks();
    };
  });

  test.for([NAME, "hf:team/coder-GGUF:Q8_0"])("%s is downloaded once, and then needs no hub", async (name) => {
    const path = await resolveModel(name, folder);
    expect(isWhole(path)).toBe(true);

    hub.stop();
    expect(await resolveModel(name, folder)).toBe(path);
  });

  test.for([
    [false, "/ggml-org/Qwen2.5-Coder-0.5B-Q8_0-GGUF/resolve/main/qwen2.5-coder-0.5b-q8_0.gguf"],
    [true, "/ggml-org/Qwen2.5-Coder-1.5B-Q8_0-GGUF/resolve/main/qwen2.5-coder-1.5b-q8_0.gguf"],
  ])("the default (GPU: %s) is asked for where llama.cpp's own presets have it", async ([hasGpu, path]) => {
    await resolveModel(defaultModel(hasGpu), folder);
    expect(hub.paths).toContain(path);
  });

  test("is downloaded once by workers that start together", async () => {
    // Into how many ranges a download is split depends on timing. How often it asks for the file by name does not.
    const newLookUps = () => hub.paths.splice(0).filter((path) => path.endsWith("/coder.gguf")).length;
    await resolveModel(NAME, scratchFolder());
    const lookUpsOfOne = newLookUps();
    expect(lookUpsOfOne).toBeGreaterThan(0);
    const paths = await Promise.all([1, 2, 3].map(() => resolveModel(NAME, folder)));
    expect(paths.map(isWhole)).toEqual([true, true, true]);
    expect(newLookUps()).toBe(lookUpsOfOne);
  });

  test("shows its progress while it arrives", async ({ onTestFinished }) => {
    hub.stallAt = 22 * MIB;
    const script = `import { resolveModel } from "./worker/model/download.ts"; await resolveModel(...process.argv.slice(1))`;
    const download = new Child(process.execPath, [
      "--import",
      "tsx",
      "--input-type=module",
      "-e",
      script,
      NAME,
      folder,
    ]);
    onTestFinished(() => download.stop());

    await download.waitFor(/[1-9]\d?(\.\d+)?%/);
    expect(download.stdout).toContain("coder.gguf");
  });

  test("gives up on a stalled download, and resumes it on the next run", async () => {
    hub.stallAt = 22 * MIB;
    await expect(resolveModel(NAME, folder, 5000)).rejects.toThrow(/nothing arrived for 5 s.*Try again/);
    expect(readdirSync(folder).filter((name) => name.endsWith(".gguf"))).toEqual([]);

    // Fetching these bytes a second time would now spoil the file.
    hub.file = Buffer.from(model).fill(0, 10 * MIB, 15 * MIB);
    hub.stallAt = Infinity;
    expect(isWhole(await resolveModel(NAME, folder))).toBe(true);
  });

  test("outlasts a dropped connection", async () => {
    hub.hangUpOnceAt = 22 * MIB;
    expect(isWhole(await resolveModel(NAME, folder))).toBe(true);
    expect(hub.hangUpOnceAt).toBe(Infinity);
  });

  test("is downloaded again when the kept file is cut off", async () => {
    truncateSync(await resolveModel(NAME, folder), 20 * MIB);
    expect(isWhole(await resolveModel(NAME, folder))).toBe(true);
  });

  test("is refused when the hub's own copy is cut off", async () => {
    hub.file = model.subarray(0, 20 * MIB);
    await expect(resolveModel(NAME, folder)).rejects.toThrow(/cut off.*--model PATH/);
  });

  test("is refused when a proxy answers with a page", async () => {
    hub.file = Buffer.from("<html>Please sign in to this network</html>");
    await expect(resolveModel(NAME, folder)).rejects.toThrow(/not a GGUF file.*--model PATH/);
  });

  test("is fetched with HF_TOKEN where the hub asks for one", async () => {
    hub.token = "test-token";
    expect(isWhole(await resolveModel(NAME, folder))).toBe(true);
  });

  test.for([401, 403, 404, 429, 503])("a %i from the hub is reported, with the way round it", async (status) => {
    hub.status = status;
    await expect(resolveModel(NAME, folder)).rejects.toThrow(new RegExp(`${NAME}.*answered ${status}.*--model PATH`));
  });

  test("a hub that is down is reported, not retried", async () => {
    hub.stop();
    await expect(resolveModel(NAME, folder)).rejects.toThrow(/ECONNREFUSED.*--model PATH/);
  });
});

describe("a local model", () => {
  test("is found from the current folder, not the download folder", async () => {
    expect(await resolveModel(relative(process.cwd(), modelPath), scratchFolder())).toBe(modelPath);
  });

  test("that is missing is named", async () => {
    await expect(resolveModel("absent.gguf", scratchFolder())).rejects.toThrow(/absent\.gguf.*no such file.*--model/);
  });

  test.for([
    ["a Git LFS pointer", "version https://git-lfs.github.com/spec/v1\n", "not a GGUF file"],
    ["empty", "", "not a GGUF file"],
    ["cut off in its header", model.subarray(0, MIB), "cut off"],
    ["cut off in its weights", model.subarray(0, 20 * MIB), "cut off"],
  ])("that is %s is refused with the cause", async ([, content, cause]) => {
    await expect(resolveModel(scratchFile("bad.gguf", content), scratchFolder())).rejects.toThrow(cause);
  });
});

test("a worker starts only if its model has the checksum that it was given", async () => {
  const checksum = hash("sha256", readFileSync(await tinyModel()));
  await ownWorker(["--model-sha256", `${checksum.toUpperCase()}\n`]);
  await expect(ownWorker(["--model-sha256", "0".repeat(64)])).rejects.toThrow(
    `is ${checksum}, not that of --model-sha256`,
  );
});
