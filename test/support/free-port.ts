import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";

// Below the ports that the system hands out, and apart for each test worker, so that nothing takes one before it is used.
const PORTS_A_WORKER = 1_000;
let next = 20_000 + PORTS_A_WORKER * Number(process.env.VITEST_POOL_ID ?? 0) + randomInt(PORTS_A_WORKER / 2);

/** For a program that cannot choose a port itself. No port is given twice. */
export async function freePort(): Promise<number> {
  const port = next++;
  const probe = createServer().listen(port, "127.0.0.1");
  try {
    await once(probe, "listening");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") return freePort();
    throw error;
  }
  await once(probe.close(), "close");
  return port;
}
