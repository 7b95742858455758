import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { join } from "node:path";

export const REPOSITORY = join(import.meta.dirname, "../..");
const CACHE = join(REPOSITORY, ".cache/test");

/** The path of a file or folder that `make` writes once. It appears whole or not at all, so parallel runs are safe. */
export async function cached(name: string, make: (path: string) => Promise<unknown>): Promise<string> {
  const path = join(CACHE, name);
  if (existsSync(path)) return path;

  await mkdir(CACHE, { recursive: true });
  const scratch = await mkdtemp(join(CACHE, "partial-"));
  try {
    await make(join(scratch, name));
    await rename(join(scratch, name), path);
  } catch (error) {
    // A folder cannot replace the one that another run finished first.
    if (!existsSync(path)) throw error;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
  return path;
}
