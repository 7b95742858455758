import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import type { V1Container, V1EnvVar, V1Pod, V1Probe } from "@kubernetes/client-node";
import { REPOSITORY } from "../../support/cache.ts";
import { Child } from "../../support/child.ts";
import { findProgram } from "../../support/program.ts";
import type { Namespace } from "./control-plane.ts";

const redis = await findProgram("redis-server");

export interface Surroundings {
  cluster: Namespace;
  /** Holds a folder for each volume. */
  folder: string;
  addressOf: (name: string) => string;
}

/**
 * A Pod's one container as a process, with the Pod's arguments and variables and no others. Three things stand in for the
 * container: a loopback address for 0.0.0.0 and for each Service's name, a folder for each mount, and the sources for the image.
 */
export class LocalPod {
  readonly name: string;
  readonly address: string;
  readonly pod: V1Pod;
  child: Child | undefined;
  ready = false;
  readonly #container: V1Container;
  readonly #around: Surroundings;

  constructor(pod: V1Pod, around: Surroundings) {
    this.pod = pod;
    this.name = pod.metadata.name;
    this.address = around.addressOf(this.name);
    this.#container = pod.spec.containers[0];
    this.#around = around;
  }

  async start(): Promise<void> {
    await this.mount();
    const { cluster } = this.#around;
    const env: Record<string, string> = {};
    for (const variable of this.#container.env ?? []) env[variable.name] = await this.#valueOf(variable);
    if (this.pod.spec.automountServiceAccountToken !== false) {
      env.KUBECONFIG = await cluster.kubeconfigAs(this.pod.spec.serviceAccountName);
    }
    const { command, args = [] } = this.#container;
    const expanded = args.map((arg) => this.#localised(arg).replace(/\$\((\w+)\)/g, (_, name) => env[name]));
    const options = { cwd: REPOSITORY, env: { ...env, PATH: process.env.PATH } };
    const rename = `import os from "node:os"; import { syncBuiltinESMExports } from "node:module";
      os.hostname = () => "${this.name}"; syncBuiltinESMExports();`;
    const midfill = [
      "--import",
      `data:text/javascript,${encodeURIComponent(rename)}`,
      "--import",
      "tsx",
      "cli/main.ts",
    ];
    this.child =
      command?.[0] === "redis-server"
        ? new Child(redis.path(), [...expanded, "--bind", this.address], options)
        : new Child(process.execPath, [...midfill, ...expanded], options);
  }

  /** Call it again to bring Secrets up to date. */
  async mount(): Promise<void> {
    for (const { name, secret } of this.pod.spec.volumes ?? []) {
      mkdirSync(this.#folderOf(name), { recursive: true });
      for (const { key, path } of secret?.items ?? []) {
        writeFileSync(join(this.#folderOf(name), path), (await this.#around.cluster.secret(secret.secretName))[key]);
      }
    }
  }

  async passesProbes(): Promise<boolean> {
    const { startupProbe, livenessProbe, readinessProbe } = this.#container;
    const probes = [startupProbe, livenessProbe, readinessProbe].filter(Boolean);
    return (await Promise.all(probes.map((probe) => this.#probe(probe).catch(() => false)))).every(Boolean);
  }

  portOf(port: string | number): number {
    return this.#container.ports?.find(({ name }) => name === port)?.containerPort ?? Number(port);
  }

  async #probe({ httpGet, tcpSocket }: V1Probe): Promise<boolean> {
    if (httpGet) return (await fetch(`http://${this.address}:${this.portOf(httpGet.port)}${httpGet.path}`)).ok;
    const socket = connect(this.portOf(tcpSocket.port), this.address);
    await once(socket, "connect");
    socket.destroy();
    return true;
  }

  async #valueOf({ value = "", valueFrom }: V1EnvVar): Promise<string> {
    const { secretKeyRef, resourceFieldRef } = valueFrom ?? {};
    if (secretKeyRef) return (await this.#around.cluster.secret(secretKeyRef.name))[secretKeyRef.key];
    if (!resourceFieldRef) return this.#localised(value);
    const [bound, resource] = resourceFieldRef.resource.split(".");
    return this.#container.resources[bound][resource];
  }

  #localised(text: string): string {
    if (text === "0.0.0.0") return this.address;
    const mount = this.#container.volumeMounts?.find(({ mountPath }) => `${text}/`.startsWith(`${mountPath}/`));
    if (mount) return this.#folderOf(mount.name) + text.slice(mount.mountPath.length);
    return text.replace(/(?<=:\/\/)midfill-[\w-]+/, this.#around.addressOf);
  }

  #folderOf(volume: string): string {
    const claim = this.pod.spec.volumes?.find(({ name }) => name === volume)?.persistentVolumeClaim;
    return join(this.#around.folder, claim?.claimName ?? `${this.name}-${volume}`);
  }
}
