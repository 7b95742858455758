import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { CACHE, PACKAGES } from "../paths.ts";

const BUNDLED = join(PACKAGES, "node-llama-cpp", "llama");

/** The folder of the very llama.cpp that the worker runs, unpacked once from node-llama-cpp's git bundle. */
export function llamaCppSource(): string {
  const { tag } = JSON.parse(readFileSync(join(BUNDLED, "llama.cpp.info.json"), "utf8")) as { tag: string };
  const folder = join(CACHE, `llama.cpp-${tag}`);
  if (!existsSync(folder)) {
    const partial = `${folder}.partial`;
    rmSync(partial, { recursive: true, force: true });
    execFileSync("git", ["clone", "--quiet", join(BUNDLED, "gitRelease.bundle"), partial], { stdio: "pipe" });
    renameSync(partial, folder);
  }
  return folder;
}
