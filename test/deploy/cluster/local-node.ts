import { randomInt } from "node:crypto";
import { connect, createServer, type Server } from "node:net";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { V1Service } from "@kubernetes/client-node";
import { onTestFailed, onTestFinished } from "vitest";
import { scratchFolder } from "../../support/scratch.ts";
import type { Namespace } from "./control-plane.ts";
import { LocalPod } from "./local-pod.ts";

const SYNC_MS = 400;

/** Stands in for a kubelet and kube-proxy until the test ends: it runs a namespace's Pods, and serves its Services. Linux only. */
export function startLocalNode(cluster: Namespace) {
  const folder = scratchFolder();
  const subnet = `127.${randomInt(2, 255)}.${randomInt(255)}`;
  const names: string[] = [];
  const addressOf = (name: string) => `${subnet}.${names.indexOf(name) + 1 || names.push(name)}`;
  const everRun: LocalPod[] = [];
  const pods = new Map<string, LocalPod>();
  const proxies = new Map<string, Server>();

  function serve({ metadata, spec }: V1Service): Server {
    const [{ port, targetPort }] = spec.ports;
    const isSelected = ({ pod }: LocalPod) =>
      Object.entries(spec.selector).every(([label, value]) => pod.metadata.labels[label] === value);
    return createServer((socket) => {
      const ready = [...pods.values()].filter((local) => local.ready && isSelected(local));
      if (ready.length === 0) return void socket.destroy();
      const chosen = ready[randomInt(ready.length)];
      pipeline(socket, connect(chosen.portOf(targetPort), chosen.address), socket, () => {});
    }).listen(port, addressOf(metadata.name));
  }

  async function report(local: LocalPod): Promise<void> {
    const { exitCode } = local.child.process;
    if (exitCode !== null) return cluster.setStatus(local.pod, exitCode === 0 ? "Succeeded" : "Failed", false);
    await local.mount();
    const ready = await local.passesProbes();
    if (ready !== local.ready) await cluster.setStatus(local.pod, "Running", ready);
    local.ready = ready;
  }

  async function sync(): Promise<void> {
    for (const service of (await cluster.core.listNamespacedService({ namespace: cluster.namespace })).items) {
      if (!proxies.has(service.metadata.name)) proxies.set(service.metadata.name, serve(service));
    }
    const wanted = new Map((await cluster.pods()).map((pod) => [pod.metadata.uid, pod]));
    for (const [uid, local] of pods) {
      if (!wanted.has(uid) && pods.delete(uid)) void local.child.stop();
    }
    for (const [uid, pod] of wanted) {
      if (pods.has(uid)) continue;
      const local = new LocalPod(pod, { cluster, folder, addressOf });
      await local.start();
      pods.set(uid, local);
      everRun.push(local);
    }
    await Promise.all([...pods.values()].map(report));
  }

  let stopped = false;
  let lastError: unknown;
  const syncing = (async () => {
    // A Pod may go between two calls, and the next round sees that.
    while (!stopped) await Promise.all([sync().catch((error) => (lastError = error)), sleep(SYNC_MS)]);
  })();
  onTestFailed(() => {
    console.error(
      lastError,
      ...everRun.map(({ name, child }) => `\n== ${name}\n${(child.stdout + child.stderr).slice(-2000)}`),
    );
  });
  onTestFinished(async () => {
    stopped = true;
    await syncing;
    for (const proxy of proxies.values()) proxy.close();
    await Promise.all(everRun.map(({ child }) => child.stop("SIGKILL")));
  });

  return {
    /** A claim's files are in the folder of its name. */
    folder,
    addressOf,
    /** With those that have gone. */
    podsOf: (component: string) => everRun.filter(({ name }) => name.startsWith(`midfill-${component}`)),
  };
}
