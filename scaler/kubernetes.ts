import {
  ApiException,
  type ConfigurationOptions,
  KubeConfig,
  type ObservableMiddleware,
  setHeaderMiddleware,
} from "@kubernetes/client-node";

const PATIENCE_MS = 10_000;
/** What the client makes up when it finds no configuration. */
const PLACEHOLDER_SERVER = "http://localhost:8080";

/** What `kubectl` would use, or in a Pod its service account. */
export function loadKubeConfig(): KubeConfig {
  const config = new KubeConfig();
  config.loadFromDefault();
  if ((config.getCurrentCluster()?.server ?? PLACEHOLDER_SERVER) === PLACEHOLDER_SERVER) {
    throw new Error("No Kubernetes cluster is chosen. Set KUBECONFIG, or run `kubectl config use-context`.");
  }
  return config;
}

/** For every call: the client has no time limit of its own. */
export function callOptions(contentType = "application/json"): ConfigurationOptions<ObservableMiddleware> {
  const header = setHeaderMiddleware("Content-Type", contentType);
  const pre: ObservableMiddleware["pre"] = (request) => {
    request.setSignal(AbortSignal.timeout(PATIENCE_MS));
    return header.pre(request);
  };
  return { middleware: [{ ...header, pre }], middlewareMergeStrategy: "append" };
}

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof ApiException && error.code === status;

/** The API server's own sentence. The client's message buries it among the headers. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof ApiException)) {
    const { name, message } = error as Error;
    return name === "AbortError" ? `no answer from Kubernetes in ${PATIENCE_MS / 1000} s` : message;
  }
  try {
    return (JSON.parse(error.body) as { message: string }).message;
  } catch {
    return `Kubernetes answered ${error.code}`;
  }
}
