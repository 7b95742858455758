import { readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const MS_PER_TICK = 10;
const QUIET_MS = 60;
const MAX_BUSY_MS = 60_000;

/** User and system time of all of a process's threads. */
export function cpuMs(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  const [user, system] = stat
    .slice(stat.lastIndexOf(")") + 2)
    .split(" ")
    .slice(11);
  return (Number(user) + Number(system)) * MS_PER_TICK;
}

/** Waits out abandoned requests and background warming, which would otherwise slow the next server's block. */
export async function untilIdle(pid: number): Promise<void> {
  for (let waitedMs = 0; waitedMs < MAX_BUSY_MS; waitedMs += QUIET_MS) {
    const before = cpuMs(pid);
    await sleep(QUIET_MS);
    if (cpuMs(pid) === before) return;
  }
  throw new Error(`process ${pid} is still busy ${MAX_BUSY_MS / 1000} s after its last request`);
}

/** Peak resident memory, plus the RAM-disk files that the process holds open: no RSS counts those. */
export function memoryMb(pid: number): number {
  const peakKb = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);
  let bytes = peakKb * 1024;
  for (const descriptor of readdirSync(`/proc/${pid}/fd`)) {
    const path = `/proc/${pid}/fd/${descriptor}`;
    try {
      if (readlinkSync(path).startsWith("/dev/shm/")) bytes += statSync(path).blocks * 512;
    } catch {
      // Closed since the listing.
    }
  }
  return bytes / 2 ** 20;
}
