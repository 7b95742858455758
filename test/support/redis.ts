import { execFile } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { cached } from "./cache.ts";
import { Child } from "./child.ts";

const run = promisify(execFile);

async function findRedis(): Promise<string> {
  try {
    await run("redis-server", ["--version"]);
    return "redis-server";
  } catch {
    const folder = await cached("redis", (path) =>
      run("micromamba", ["create", "--yes", "--quiet", "--prefix", path, "--channel", "conda-forge", "redis-server"]),
    );
    return join(folder, "bin/redis-server");
  }
}

const program = await findRedis().catch(
  (cause) => new Error("The Redis tests need redis-server on PATH, or micromamba to fetch it with.", { cause }),
);

/** For `describe.skipIf`. Never true under CI, where `startRedis` fails instead. */
export const redisMissing = program instanceof Error && !process.env.CI;
if (redisMissing) console.warn(`Skipped: ${program}`);

/** Starts an empty Redis that saves nothing. Name the `port` of one that was stopped, to bring it back. */
export async function startRedis(options: { port?: number } = {}) {
  if (program instanceof Error) throw program;
  const port = options.port ?? (await freePort());
  const flags = ["--bind", "127.0.0.1", "--port", `${port}`, "--save", "", "--appendonly", "no"];
  const server = new Child(program, flags, { cwd: tmpdir() });
  await server.waitFor(/Ready to accept connections/);
  return { url: `redis://127.0.0.1:${port}`, port, stop: () => server.stop() };
}

/** Redis cannot choose a port itself: to it, 0 means none. */
export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}
