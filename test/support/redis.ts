import { tmpdir } from "node:os";
import { Child } from "./child.ts";
import { freePort } from "./free-port.ts";
import { findProgram } from "./program.ts";

const program = await findProgram("redis-server");
export const redisMissing = program.missing;

/** Starts an empty Redis that saves nothing. Name the `port` of one that was stopped, to bring it back. */
export async function startRedis(options: { port?: number; program?: string; flags?: string[] } = {}) {
  const port = options.port ?? (await freePort());
  const flags = [
    "--bind",
    "127.0.0.1",
    "--port",
    `${port}`,
    "--save",
    "",
    "--appendonly",
    "no",
    ...(options.flags ?? []),
  ];
  const child = new Child(options.program ?? program.path(), flags, { cwd: tmpdir() });
  await child.waitFor(/Ready to accept connections/);
  return { url: `redis://127.0.0.1:${port}`, port, child, stop: () => child.stop() };
}
