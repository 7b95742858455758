import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AppsV1Api, CoreV1Api, KubeConfig, setHeaderOptions, type V1Pod } from "@kubernetes/client-node";
import { vi } from "vitest";
import { REPOSITORY } from "../../support/cache.ts";
import { Child } from "../../support/child.ts";
import { freePort } from "../../support/free-port.ts";
import { findProgram } from "../../support/program.ts";
import { helmProgram, RELEASE, run } from "./helm.ts";

const etcd = await findProgram("etcd");
const apiServer = await findProgram("kube-apiserver", "kubernetes-server");
const controllers = await findProgram("kube-controller-manager", "kubernetes-server");
const kubectl = await findProgram("kubectl", "kubernetes-client");
export const controlPlaneMissing = [etcd, apiServer, controllers, kubectl, helmProgram].some(({ missing }) => missing);

export const CRDS = join(REPOSITORY, "../shared/data/crds");
const CONTROLLERS =
  "deployment,replicaset,serviceaccount,namespace,garbagecollector,disruption,resourcequota,pvc-protection,root-ca-cert-publisher";
const START_UP = { timeout: 120_000, interval: 250 };

/** Real etcd, API server and controllers on loopback. With no scheduler and no kubelet, Pods stay Pending. */
export async function startControlPlane() {
  const folder = mkdtempSync(join(tmpdir(), "midfill-cluster-"));
  const [key, certificate, tokens] = ["key.pem", "certificate.pem", "tokens.csv"].map((name) => join(folder, name));
  const [etcdUrl, peerUrl] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const port = await freePort();

  function kubeconfigOf(token: string, namespace?: string): string {
    const path = join(folder, `${randomUUID()}.json`);
    const config = {
      apiVersion: "v1",
      kind: "Config",
      clusters: [
        { name: "test", cluster: { server: `https://127.0.0.1:${port}`, "certificate-authority": certificate } },
      ],
      users: [{ name: "test", user: { token } }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test", namespace } }],
      "current-context": "test",
    };
    writeFileSync(path, JSON.stringify(config), { mode: 0o600 });
    return path;
  }

  const adminToken = randomUUID();
  const admin = kubeconfigOf(adminToken);
  writeFileSync(tokens, `${adminToken},admin,admin,system:masters\n`);
  const selfSigned = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1".split(" ");
  await run("openssl", [...selfSigned, "-keyout", key, "-out", certificate], admin);

  const children = [
    new Child(etcd.path(), [
      `--data-dir=${join(folder, "etcd")}`,
      `--listen-client-urls=${etcdUrl}`,
      `--advertise-client-urls=${etcdUrl}`,
      `--listen-peer-urls=${peerUrl}`,
      "--unsafe-no-fsync",
    ]),
    new Child(apiServer.path(), [
      `--etcd-servers=${etcdUrl}`,
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      `--secure-port=${port}`,
      "--endpoint-reconciler-type=none",
      "--service-cluster-ip-range=10.0.0.0/24",
      "--authorization-mode=RBAC",
      `--token-auth-file=${tokens}`,
      `--tls-cert-file=${certificate}`,
      `--tls-private-key-file=${key}`,
      "--service-account-issuer=test",
      `--service-account-key-file=${key}`,
      `--service-account-signing-key-file=${key}`,
    ]),
  ];
  await vi.waitFor(() => run(kubectl.path(), ["get", "--raw", "/readyz"], admin), { ...START_UP, interval: 1000 });
  children.push(
    new Child(controllers.path(), [
      `--kubeconfig=${admin}`,
      "--secure-port=0",
      "--leader-elect=false",
      `--root-ca-file=${certificate}`,
      `--controllers=${CONTROLLERS}`,
    ]),
  );

  const config = new KubeConfig();
  config.loadFromFile(admin);
  const core = config.makeApiClient(CoreV1Api);
  const apps = config.makeApiClient(AppsV1Api);

  /** A new namespace that enforces the Pod Security level `restricted`, and the ways to work in it. */
  async function createNamespace(namespace: string) {
    const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
    await core.createNamespace({ body: { metadata: { name: namespace, labels } } });
    await vi.waitFor(() => core.readNamespacedServiceAccount({ namespace, name: "default" }), START_UP);
    const kubeconfig = kubeconfigOf(adminToken, namespace);
    const helm = (args: string[], input?: string) => run(helmProgram.path(), args, kubeconfig, input);
    return {
      namespace,
      kubeconfig,
      core,
      helm,
      kubectl: (args: string[], input?: string) => run(kubectl.path(), args, kubeconfig, input),
      /** Installs or upgrades the release `midfill`. */
      deploy: (values: object = {}, ...flags: string[]) =>
        helm(["upgrade", "--install", ...RELEASE, ...flags], JSON.stringify(values)),
      async pods(component?: string): Promise<V1Pod[]> {
        const labelSelector = component && `app.kubernetes.io/component=${component}`;
        return (await core.listNamespacedPod({ namespace, labelSelector })).items;
      },
      async replicas(pool = "default") {
        return (await apps.readNamespacedDeployment({ namespace, name: `midfill-worker-${pool}` })).spec?.replicas;
      },
      async secret(name: string): Promise<Record<string, string>> {
        const { data = {} } = await core.readNamespacedSecret({ namespace, name });
        return Object.fromEntries(
          Object.entries(data).map(([entry, text]) => [entry, Buffer.from(text, "base64").toString()]),
        );
      },
      createSecret: (name: string, stringData: Record<string, string>) =>
        core.createNamespacedSecret({ namespace, body: { metadata: { name }, stringData } }),
      /** What a kubelet would report. */
      async setStatus({ metadata }: V1Pod, phase: string, ready: boolean) {
        const condition = { type: "Ready", status: ready ? "True" : "False", lastTransitionTime: new Date() };
        await core.patchNamespacedPodStatus(
          { namespace, name: `${metadata?.name}`, body: { status: { phase, conditions: [condition] } } },
          setHeaderOptions("Content-Type", "application/merge-patch+json"),
        );
      },
      async kubeconfigAs(name: string): Promise<string> {
        const body = { spec: { audiences: [] } };
        const { status } = await core.createNamespacedServiceAccountToken({ namespace, name, body });
        return kubeconfigOf(`${status?.token}`, namespace);
      },
    };
  }

  return {
    createNamespace,
    /** KEDA's and the Prometheus operator's. Neither controller runs. */
    async installDefinitions() {
      await run(kubectl.path(), ["create", "--filename", CRDS], admin);
      // kubectl fails, rather than waits, while a definition has no conditions yet.
      await vi.waitFor(
        () => run(kubectl.path(), ["wait", "--for=condition=Established", "crd", "--all"], admin),
        START_UP,
      );
    },
    async stop() {
      await Promise.all(children.map((child) => child.stop("SIGKILL")));
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export type ControlPlane = Awaited<ReturnType<typeof startControlPlane>>;
export type Namespace = Awaited<ReturnType<ControlPlane["createNamespace"]>>;
