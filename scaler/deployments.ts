import { AppsV1Api, CoreV1Api } from "@kubernetes/client-node";
import { callOptions, hasStatus, loadKubeConfig } from "./kubernetes.ts";

const MERGE_PATCH = callOptions("application/merge-patch+json");
/** Of equally ready Pods, a ReplicaSet removes the one for which this is lowest. */
const DELETION_COST = "controller.kubernetes.io/pod-deletion-cost";
/** How much of a Deployment's name is sure to start its Pods' names. */
const NAME_PREFIX_LENGTH = 58;

/** All that the scaler asks of Kubernetes. The chart's Role allows these three calls and no other. */
export class Deployments {
  readonly #apps: AppsV1Api;
  readonly #core: CoreV1Api;
  readonly #namespace: string;

  constructor(namespace?: string) {
    const config = loadKubeConfig();
    this.#apps = config.makeApiClient(AppsV1Api);
    this.#core = config.makeApiClient(CoreV1Api);
    this.#namespace = namespace ?? config.getContextObject(config.currentContext)?.namespace ?? "default";
  }

  async replicas(name: string): Promise<number> {
    const { spec } = await this.#apps.readNamespacedDeploymentScale(
      { namespace: this.#namespace, name },
      callOptions(),
    );
    // Kubernetes leaves a zero out.
    return spec?.replicas ?? 0;
  }

  async scale(name: string, replicas: number): Promise<void> {
    const body = { spec: { replicas } };
    await this.#apps.patchNamespacedDeploymentScale({ namespace: this.#namespace, name, body }, MERGE_PATCH);
  }

  /** A worker is named after its Pod. Those that are not this Deployment's, or have just gone, are passed over. */
  async setDeletionCosts(deployment: string, costs: Map<string, number>): Promise<void> {
    for (const [name, cost] of costs) {
      if (!name.startsWith(`${deployment}-`.slice(0, NAME_PREFIX_LENGTH))) continue;
      const body = { metadata: { annotations: { [DELETION_COST]: String(Math.round(cost)) } } };
      await this.#core.patchNamespacedPod({ namespace: this.#namespace, name, body }, MERGE_PATCH).catch((error) => {
        if (!hasStatus(error, 404)) throw error;
      });
    }
  }
}
