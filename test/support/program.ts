import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { cached } from "./cache.ts";

const run = promisify(execFile);

async function locate(name: string): Promise<string> {
  try {
    await run(name, ["-v"]);
    return name;
  } catch {
    const folder = await cached(name, (path) =>
      run("micromamba", ["create", "--yes", "--quiet", "--prefix", path, "--channel", "conda-forge", name]),
    );
    return join(folder, "bin", name);
  }
}

/** A server that the tests run: the one on PATH, else one that is fetched once. */
export async function findProgram(name: string) {
  const found = await locate(name).catch(
    (cause) => new Error(`Some tests need ${name} on PATH, or micromamba to fetch it with.`, { cause }),
  );
  /** For `skipIf`. Never true under CI, where `path` throws instead. */
  const missing = found instanceof Error && !process.env.CI;
  if (missing) console.warn(`Skipped: ${found}`);
  return {
    missing,
    path(): string {
      if (found instanceof Error) throw found;
      return found;
    },
  };
}
