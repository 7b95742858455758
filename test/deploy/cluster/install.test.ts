import { beforeAll, describe, expect, test, vi } from "vitest";
import { secretStore } from "../../../cli/keys-secret.ts";
import { hashOf, parseKeys } from "../../../gateway/access/keys-file.ts";
import { Midfill } from "../../support/midfill.ts";
import { type ControlPlane, controlPlaneMissing, type Namespace, startControlPlane } from "./control-plane.ts";
import { example, render } from "./helm.ts";

const componentsOf = async (cluster: Namespace) =>
  (await cluster.pods()).map(({ metadata }) => metadata.labels["app.kubernetes.io/component"]).sort();

async function markReady(cluster: Namespace, component: string) {
  const pods = await cluster.pods(component);
  for (const pod of pods.filter(({ status }) => status.phase === "Pending"))
    await cluster.setStatus(pod, "Running", true);
  return pods;
}

describe.skipIf(controlPlaneMissing)("on a real control plane", () => {
  let plane: ControlPlane;
  beforeAll(async () => {
    plane = await startControlPlane();
    await plane.installDefinitions();
    return () => plane.stop();
  });

  test("replicas, 200 keys and Redis's password outlive an upgrade and a rollback, and only keys an uninstall", async () => {
    const cluster = await plane.createNamespace("lifetime");
    const notes = await cluster.deploy();
    // Helm says "deployed" even when Pod Security refuses every Pod.
    await expect.poll(() => componentsOf(cluster)).toEqual(["gateway", "gateway", "redis", "scaler", "worker"]);

    const [, command, template] = /kubectl (.* get secret .*) -o go-template='(.*)'/.exec(notes);
    const firstKey = await cluster.kubectl([...command.split(" "), "-o", `go-template=${template}`]);
    const secrets = () => Promise.all([cluster.secret("midfill-keys"), cluster.secret("midfill-redis")]);
    const keys = async () => parseKeys(Buffer.from((await cluster.secret("midfill-keys"))["keys.json"]));
    expect(await keys()).toEqual([{ name: "first", sha256: hashOf(firstKey) }]);

    vi.stubEnv("KUBECONFIG", cluster.kubeconfig);
    const store = secretStore({ namespace: "lifetime", name: "midfill-keys" });
    const add = (name: string) => store.edit((old) => [...old, { name, sha256: hashOf(name) }]);
    await Promise.all(Array.from({ length: 20 }, (_, user) => add(`at once ${user}`)));
    for (let user = 0; user < 180; user++) await add(`in turn ${user}`);
    expect(await keys()).toHaveLength(201);
    await cluster.kubectl(["scale", "deployment/midfill-worker-default", "--replicas=3"]);
    const before = await secrets();

    await cluster.deploy({ image: { tag: "next" } });
    await expect.poll(async () => JSON.stringify(await cluster.pods("worker"))).toContain("midfill-worker-cuda:next");
    expect([await cluster.replicas(), await secrets()]).toEqual([3, before]);
    await cluster.helm(["rollback", "midfill"]);
    expect([await cluster.replicas(), await secrets()]).toEqual([3, before]);

    await cluster.helm(["uninstall", "midfill"]);
    const kinds = "all,secrets,configmaps,serviceaccounts,roles,rolebindings,networkpolicies,poddisruptionbudgets";
    await expect
      .poll(() => cluster.kubectl(["get", kinds, "-l", "app.kubernetes.io/instance=midfill", "-o", "name"]))
      .toBe("secret/midfill-keys\n");
    await cluster.deploy();
    expect(await keys()).toHaveLength(201);
  });

  test("the production example's Pods are admitted, and its objects pass their schemas", async () => {
    const cluster = await plane.createNamespace("team");
    const apply = (text: string, ...flags: string[]) => cluster.kubectl(["apply", "-f", "-", ...flags], text);
    await apply("apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nmetadata: { name: nvidia }\nhandler: nvidia");
    const values = {
      caConfigMap: "authorities",
      hub: { proxy: "http://proxy:3128" },
      image: { pullSecrets: ["pull"] },
    };
    await cluster.deploy(values, ...example("production"));
    await expect
      .poll(() => componentsOf(cluster))
      .toEqual(["gateway", "gateway", "gateway", "redis", "scaler", "worker", "worker"]);

    // Unlike Helm, kubectl refuses a field that a schema does not have.
    const check = (text: string) =>
      apply(text, "--server-side", "--force-conflicts", "--dry-run=server", "--validate=strict");
    const { text } = await render({ ...values, scaling: { mode: "keda" } }, ...example("production"));
    const accepted = await check(text);
    for (const kind of ["scaledobject", "podmonitor", "prometheusrule", "ingress", "pod/"])
      expect(accepted).toContain(kind);
    await expect(check(text.replace("cooldownPeriod", "coolDownPeriod"))).rejects.toThrow("coolDownPeriod");
  });

  test("a GPU pool rolls out with no spare GPU, and its last worker may be evicted", async () => {
    const cluster = await plane.createNamespace("one-gpu");
    await cluster.kubectl(["create", "quota", "gpus", "--hard=requests.nvidia.com/gpu=1"]);
    const images = async () => (await markReady(cluster, "worker")).map(({ spec }) => spec.containers[0].image);
    for (const tag of ["old", "new"]) {
      await cluster.deploy({ image: { tag } });
      await expect.poll(images).toEqual([`registry.example/midfill-worker-cuda:${tag}`]);
    }

    const evict = ({ metadata: { name, namespace } }) =>
      cluster.core.createNamespacedPodEviction({ name, namespace, body: { metadata: { name } } });
    await cluster.kubectl(["wait", "pdb/midfill-worker-default", "--for=jsonpath={.status.disruptionsAllowed}=1"]);
    const [worker] = await cluster.pods("worker");
    await evict(worker);
    expect((await cluster.pods("worker")).map(({ metadata }) => metadata.name)).not.toContain(worker.metadata.name);
  });

  describe("`midfill keys --secret`", () => {
    const keysIn =
      (cluster: Namespace, kubeconfig = cluster.kubeconfig) =>
      async (...args: string[]) => {
        const command = new Midfill(["keys", ...args, "--secret", `${cluster.namespace}/keys`], {
          KUBECONFIG: kubeconfig,
        });
        return { code: await command.exited, stdout: command.stdout.trim(), stderr: command.stderr };
      };

    test("makes the Secret, keeps only hashes, and leaves the rest of it alone", async () => {
      const cluster = await plane.createNamespace("keys");
      const keys = keysIn(cluster);
      const [ada, bob] = await Promise.all([keys("add", "ada"), keys("add", "bob", "--rate-limit", "600")]);
      await cluster.kubectl([
        "patch",
        "secret/keys",
        "-p",
        '{"metadata":{"labels":{"a":"b"}},"stringData":{"note":"hi"}}',
      ]);
      expect((await keys("revoke", "ada")).code).toBe(0);
      expect((await keys("list")).stdout).toMatch(/^NAME.*\nbob +600 +no \S* *\S+$/);

      const { note, "keys.json": text } = await cluster.secret("keys");
      expect([ada.code, note]).toEqual([0, "hi"]);
      expect(text).toContain(hashOf(bob.stdout));
      expect(text).not.toContain(bob.stdout);
      expect(await cluster.kubectl(["get", "secrets", "-l", "a=b", "-o", "name"])).toBe("secret/keys\n");
    });

    test("shows no key and changes nothing when the Secret is malformed or out of reach", async () => {
      const cluster = await plane.createNamespace("bad-keys");
      await cluster.createSecret("keys", { "keys.json": "{" });
      const failure = (text: string) => ({ code: 1, stdout: "", stderr: expect.stringContaining(text) });
      expect(await keysIn(cluster)("add", "ada")).toEqual(failure("the Secret bad-keys/keys: it is not valid JSON"));
      const unentitled = await cluster.kubeconfigAs("default");
      expect(await keysIn(cluster, unentitled)("add", "ada")).toEqual(failure('cannot get resource "secrets"'));
      expect(await cluster.secret("keys")).toEqual({ "keys.json": "{" });
    });
  });
});
