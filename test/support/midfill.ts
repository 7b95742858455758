import { join } from "node:path";
import { REPOSITORY } from "./cache.ts";
import { Child } from "./child.ts";

const READY = {
  serve: /Midfill is ready at (http:\S+)\s/,
  gateway: /Midfill is listening at (http:\S+)\s/,
  worker: /"msg":"worker ready"/,
};

/** The `midfill` command, run from source. Await `exited` for one that should end by itself. */
export class Midfill extends Child {
  /** Set by `startMidfill`, for `serve` and `gateway`. */
  url = "";

  constructor(args: string[], env: NodeJS.ProcessEnv = {}) {
    super(process.execPath, ["--import", "tsx", join(REPOSITORY, "cli/main.ts"), ...args], {
      cwd: REPOSITORY,
      env: { ...process.env, ...env },
    });
  }

  /** The log's whole lines so far. The engine writes plain text to the same stream. */
  logs(): Record<string, unknown>[] {
    return (this.stderr.match(/^\{.*\}(?=\n)/gm) ?? []).map((line) => JSON.parse(line));
  }
}

/** Starts a command on a free port, and waits until it says that it is ready. */
export async function startMidfill(command: keyof typeof READY, args: string[] = [], env: NodeJS.ProcessEnv = {}) {
  const midfill = new Midfill([command, ...args], { MIDFILL_PORT: "0", ...env });
  [, midfill.url = ""] = await midfill.waitFor(READY[command]);
  return midfill;
}
