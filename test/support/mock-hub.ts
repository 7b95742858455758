import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

/** Serves one file as the Hugging Face hub does: a manifest for each quantisation, a redirect, and byte ranges. */
export async function startMockHub(file: Buffer) {
  const server = createServer((request, response) => {
    const path = new URL(request.url ?? "", hub.url).pathname;
    hub.paths.push(path);
    if (hub.status !== 200) return void response.writeHead(hub.status).end();
    if (hub.token && request.headers.authorization !== `Bearer ${hub.token}`) return void response.writeHead(401).end();
    if (path.includes("/manifests/")) return void response.end(JSON.stringify({ ggufFile: { rfilename: "q.gguf" } }));
    if (path !== "/storage") return void response.writeHead(302, { location: "/storage" }).end();

    const size = hub.file.length;
    const range = /(\d+)-(\d+)/.exec(request.headers.range ?? "");
    const start = Number(range?.[1] ?? 0);
    const end = Math.min(Number(range?.[2] ?? size) + 1, size);
    response.writeHead(range ? 206 : 200, {
      "accept-ranges": "bytes",
      "content-length": end - start,
      ...(range && { "content-range": `bytes ${start}-${end - 1}/${size}` }),
    });
    if (end > hub.stallAt) {
      response.write(hub.file.subarray(start, hub.stallAt));
    } else if (range && start < hub.hangUpOnceAt && hub.hangUpOnceAt < end) {
      response.write(hub.file.subarray(start, hub.hangUpOnceAt), () => response.destroy());
      hub.hangUpOnceAt = Infinity;
    } else {
      response.end(hub.file.subarray(start, end));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const hub = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    paths: [] as string[],
    file,
    status: 200,
    token: "",
    /** No byte from here on is sent, and the connection stays open. */
    stallAt: Infinity,
    hangUpOnceAt: Infinity,
    stop() {
      server.close().closeAllConnections();
    },
  };
  return hub;
}
