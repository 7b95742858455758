import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";

const running = new Set<ChildProcess>();
// A test that fails before it stops its processes must not leave them behind.
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});
process.on("SIGTERM", () => process.exit(143));

/** A process whose output is kept, and can be waited on. */
export class Child {
  stdout = "";
  stderr = "";
  /** The exit code, once all output is in. Null if a signal ended it. */
  readonly exited: Promise<number | null>;
  readonly process: ChildProcess;
  readonly #changes = new EventEmitter();

  constructor(program: string, args: string[], options: SpawnOptions = {}) {
    this.process = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
    running.add(this.process);
    for (const stream of ["stdout", "stderr"] as const) {
      this.process[stream]?.setEncoding("utf8").on("data", (text) => {
        this[stream] += text;
        this.#changes.emit("change");
      });
    }
    this.exited = once(this.process, "close").then(([code]) => {
      running.delete(this.process);
      this.#changes.emit("change");
      return code;
    });
  }

  /** Resolves once either stream holds `pattern`. Rejects, with all the output, if the process ends first. */
  async waitFor(pattern: RegExp): Promise<RegExpExecArray> {
    for (;;) {
      const match = pattern.exec(this.stdout) ?? pattern.exec(this.stderr);
      if (match) return match;
      if (!running.has(this.process)) {
        throw new Error(`${this.process.spawnargs.join(" ")} ended without ${pattern}:\n${this.stdout}${this.stderr}`);
      }
      await once(this.#changes, "change");
    }
  }

  stop(signal: NodeJS.Signals = "SIGTERM") {
    this.process.kill(signal);
    return this.exited;
  }
}
