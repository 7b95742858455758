import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CACHE, ROOT } from "../paths.ts";

const START_TIMEOUT_MS = 180_000;
const LOGS = join(CACHE, "logs");

/** Each running process, with the path of its log. */
const started = new Map<ChildProcess, string>();
const cleanUps: (() => Promise<unknown>)[] = [];
const hasEnded = (child: ChildProcess) => child.exitCode !== null || child.signalCode !== null;

process.on("exit", () => {
  for (const child of started.keys()) child.kill("SIGKILL");
});

/** A command line, without the flags that have no value. */
export const asArguments = (flags: Record<string, string | number | undefined>): string[] =>
  Object.entries(flags).flatMap(([flag, value]) => (value === undefined ? [] : [flag, String(value)]));

/** Returns the process's id. Its output goes to a log named after it. */
export async function startProcess(name: string, command: string, args: string[]): Promise<number> {
  mkdirSync(LOGS, { recursive: true });
  const log = join(LOGS, `${name.replaceAll(/\W+/g, "-")}.log`);
  const output = openSync(log, "w");
  const child = spawn(command, args, { cwd: ROOT, stdio: ["ignore", output, output] });
  closeSync(output);
  await once(child, "spawn");
  started.set(child, log);
  return Number(child.pid);
}

/** For what the processes depend on, and has to outlive them. */
export function afterProcesses(cleanUp: () => Promise<unknown>): void {
  cleanUps.push(cleanUp);
}

export async function stopProcesses(): Promise<void> {
  for (const child of started.keys()) {
    if (!hasEnded(child) && child.kill("SIGKILL")) await once(child, "exit");
    started.delete(child);
  }
  for (const cleanUp of cleanUps.splice(0)) await cleanUp();
}

async function until(goal: string, isReached: () => Promise<boolean>): Promise<void> {
  for (const deadline = Date.now() + START_TIMEOUT_MS; Date.now() < deadline; await sleep(100)) {
    for (const [child, log] of started) if (hasEnded(child)) throw new Error(`a server ended early: see ${log}`);
    if (await isReached()) return;
  }
  throw new Error(`gave up waiting for ${goal}: see ${LOGS}`);
}

/** Returns the server's URL once it can complete. */
export async function untilHealthy(port: number): Promise<string> {
  const url = `http://127.0.0.1:${port}`;
  await until(`${url} to be healthy`, async () => {
    const response = await fetch(`${url}/health`).catch(() => undefined);
    await response?.arrayBuffer();
    return response?.ok ?? false;
  });
  return url;
}

export const untilLogged = (pid: number, text: string): Promise<void> =>
  until(`"${text}"`, async () =>
    [...started].some(([child, log]) => child.pid === pid && readFileSync(log, "utf8").includes(text)),
  );
