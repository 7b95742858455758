import { setTimeout as sleep } from "node:timers/promises";
import { CoreV1Api, type V1Secret } from "@kubernetes/client-node";
import { formatKeys, type Key, parseKeys } from "../gateway/access/keys-file.ts";
import { callOptions, hasStatus, loadKubeConfig, reasonOf } from "../scaler/kubernetes.ts";
import type { KeyStore } from "./keys.ts";
import type { SecretName } from "./settings.ts";

/** The entry that the chart mounts as the gateways' keys file. */
const ENTRY = "keys.json";
const MAX_ATTEMPTS = 30;
const MAX_PAUSE_MS = 300;

/** A keys file inside a Kubernetes Secret. The Secret's other entries, labels and annotations are left as they are. */
export function secretStore({ namespace, name }: SecretName): KeyStore {
  const api = loadKubeConfig().makeApiClient(CoreV1Api);
  const label = `the Secret ${namespace}/${name}`;
  const fail = (verb: string, cause: unknown): never => {
    throw new Error(`Cannot ${verb} ${label}: ${reasonOf(cause)}`, { cause });
  };
  const get = () => api.readNamespacedSecret({ namespace, name }, callOptions());

  function keysOf({ data = {} }: V1Secret): Key[] {
    try {
      return data[ENTRY] === undefined ? [] : parseKeys(Buffer.from(data[ENTRY], "base64"));
    } catch (error) {
      return fail("read the keys in", error);
    }
  }

  /** Kubernetes answers 409 if the Secret has been made or changed since `old` was read. */
  function put(old: V1Secret | undefined, text: string): Promise<V1Secret> {
    const data = { ...old?.data, [ENTRY]: Buffer.from(text).toString("base64") };
    return old
      ? api.replaceNamespacedSecret({ namespace, name, body: Object.assign(old, { data }) }, callOptions())
      : api.createNamespacedSecret({ namespace, body: { metadata: { name }, data } }, callOptions());
  }

  return {
    label,
    read: () => get().then(keysOf, (error) => fail("read", error)),
    async edit(change) {
      for (let attempt = 1; ; attempt++) {
        const old = await get().catch((error) => (hasStatus(error, 404) ? undefined : fail("read", error)));
        const text = formatKeys(change(old ? keysOf(old) : []));
        try {
          await put(old, text);
          return;
        } catch (error) {
          if (!hasStatus(error, 409) || attempt === MAX_ATTEMPTS) fail("write", error);
          await sleep(Math.random() * MAX_PAUSE_MS);
        }
      }
    },
  };
}
