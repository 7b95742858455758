import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { cached } from "./cache.ts";

const run = promisify(execFile);

async function locate(name: string, condaPackage: string): Promise<string> {
  if (process.env.PATH?.split(delimiter).some((folder) => existsSync(join(folder, name)))) return name;
  const folder = await cached(condaPackage, (path) =>
    run("micromamba", ["create", "--yes", "--quiet", "--prefix", path, "--channel", "conda-forge", condaPackage]),
  );
  return join(folder, "bin", name);
}

/** A program that the tests run: the one on PATH, else one that is fetched once. */
export async function findProgram(name: string, condaPackage = name) {
  const found = await locate(name, condaPackage).catch(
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
