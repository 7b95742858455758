import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";

/** Resolves to the port, which the system chooses for 0. A failure names the `flags` that would mend it. */
export async function listen(server: Server, host: string, port: number, flags: string): Promise<number> {
  await once(server.listen(port, host), "listening").catch((cause: Error) => {
    throw new Error(`Cannot listen on ${host}:${port} (${cause.message}). Choose another ${flags}.`, { cause });
  });
  return (server.address() as AddressInfo).port;
}
