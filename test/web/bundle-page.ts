import { execFileSync } from "node:child_process";
import { REPOSITORY } from "../support/cache.ts";

/** The tests run the gateway from source, but a browser needs the page built. */
export function setup(): void {
  execFileSync(process.execPath, ["--import", "tsx", "gateway/web/build/main.ts"], { cwd: REPOSITORY });
}
