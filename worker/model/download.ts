import { hash } from "node:crypto";
import { mkdir, rm, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readGgufFileInfo, resolveModelFile } from "node-llama-cpp";
import { lock } from "proper-lockfile";

const REMOTE_NAME = /^(hf:|huggingface:|hf\.co\/|huggingface\.co\/|https?:\/\/)/;
const PATIENCE_MS = 60_000;
/** A lock that its holder has not touched for this long belongs to a process that was killed. */
const STALE_LOCK_MS = 15_000;

/** Base models under Apache-2.0, which the 3B size is not. The 1.5B leaves room for its caches on a small GPU. */
export function defaultModel(hasGpu: boolean): string {
  return hasGpu
    ? "hf:ggml-org/Qwen2.5-Coder-1.5B-Q8_0-GGUF/qwen2.5-coder-1.5b-q8_0.gguf"
    : "hf:ggml-org/Qwen2.5-Coder-0.5B-Q8_0-GGUF/qwen2.5-coder-0.5b-q8_0.gguf";
}

/** The path of a model's file. A remote one is downloaded into `folder` once, and needs no network after that. */
export async function resolveModel(nameOrPath: string, folder: string, patienceMs = PATIENCE_MS): Promise<string> {
  if (!REMOTE_NAME.test(nameOrPath)) {
    const path = resolve(nameOrPath);
    const fault = await faultOf(path);
    if (fault) throw new Error(`Cannot use the model ${path}: ${fault}. --model takes a GGUF file or an hf: name.`);
    return path;
  }
  try {
    return await findOrDownload(nameOrPath, resolve(folder), patienceMs);
  } catch (error) {
    const remedy = "Try again (a download resumes), or get the GGUF file yourself and name it with --model PATH.";
    throw new Error(`Cannot download ${nameOrPath}: ${reasonOf(error)}. ${remedy}`);
  }
}

async function findOrDownload(name: string, directory: string, patienceMs: number): Promise<string> {
  const find = async () => {
    const path = await resolveModelFile(name, { directory, download: false }).catch(() => undefined);
    return { path, whole: path !== undefined && !(await faultOf(path)) };
  };
  // A folder that already has the model may well be read-only.
  const first = await find();
  if (first.path && first.whole) return first.path;

  await mkdir(directory, { recursive: true });
  const release = await takeTurn(join(directory, hash("sha1", name)));
  try {
    const { path, whole } = await find();
    return path && whole ? path : await download(name, directory, path, patienceMs);
  } finally {
    await release();
  }
}

/** Workers that start together on one volume would otherwise write into one file. */
async function takeTurn(path: string): Promise<() => Promise<void>> {
  for (;;) {
    try {
      return await lock(path, { realpath: false, stale: STALE_LOCK_MS });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ELOCKED") throw error;
      await sleep(250);
    }
  }
}

async function download(
  name: string,
  directory: string,
  kept: string | undefined,
  patienceMs: number,
): Promise<string> {
  // The downloader retries a hub that is down for twelve silent minutes. Reading the header first fails at once.
  await readGgufFileInfo(name, {
    spliceSplitFiles: false,
    fetchRetryOptions: { retries: 0 },
    signal: AbortSignal.timeout(patienceMs),
  });
  if (kept) await rm(kept);
  const path = await downloadUnlessStalled(name, directory, patienceMs);
  const fault = await faultOf(path);
  if (fault) throw new Error(fault);
  return path;
}

function downloadUnlessStalled(name: string, directory: string, patienceMs: number): Promise<string> {
  const cancel = new AbortController();
  return new Promise((resolve, reject) => {
    const watchdog = setTimeout(() => {
      reject(new Error(`nothing arrived for ${patienceMs / 1000} s`));
      cancel.abort();
    }, patienceMs);
    const onProgress = () => watchdog.refresh();
    resolveModelFile(name, { directory, onProgress, signal: cancel.signal, deleteTempFileOnCancel: false })
      .then(resolve, reject)
      .finally(() => clearTimeout(watchdog));
  });
}

/** Why the file is no whole model, if it is not. A cut inside the last tensor is left for the engine to refuse. */
async function faultOf(path: string): Promise<string | undefined> {
  try {
    const { size } = await stat(path);
    const { tensorInfo = [] } = await readGgufFileInfo(path, { spliceSplitFiles: false, logWarnings: false });
    return tensorInfo.some(({ fileOffset }) => fileOffset >= size) ? `the file is cut off at ${size} bytes` : undefined;
  } catch (error) {
    return reasonOf(error);
  }
}

/** `fetch` says only that it failed. What happened is in its cause. */
function reasonOf(error: unknown): string {
  const { message, cause } = error as Error;
  if (cause) return reasonOf(cause);
  if (message.startsWith("Invalid GGUF magic")) return "it is not a GGUF file";
  const reason = message.replace("Failed to fetch byte range:", "the server answered").replace(/\.$/, "");
  return reason || `${(error as NodeJS.ErrnoException).code}`;
}
