import { editKeys, hashOf, type Key, newSecret, readKeys } from "../gateway/access/keys-file.ts";
import type { SettingsOf } from "./settings.ts";

export interface NewKeySettings {
  rateLimit?: number;
  shared?: boolean;
}

export interface KeyStore {
  /** For messages. */
  label: string;
  read(): Promise<Key[]>;
  /** Loses no edit that another command makes meanwhile, and to that end may call `change` again. */
  edit(change: (keys: Key[]) => Key[]): Promise<void>;
}

async function storeOf({ keysFile, secret }: SettingsOf["keys"]): Promise<KeyStore> {
  // Kubernetes' client takes most of a second to load.
  if (secret) return (await import("./keys-secret.ts")).secretStore(secret);
  if (!keysFile) throw new Error("Say where the keys are, with --keys-file PATH or --secret NAMESPACE/NAME.");
  return { label: keysFile, read: () => readKeys(keysFile), edit: (change) => editKeys(keysFile, change) };
}

/** Only the key goes to standard output, so that a script can take it. */
export async function add(name: string, settings: SettingsOf["keys"] & NewKeySettings): Promise<void> {
  const { rateLimit: requestsPerMinute, shared } = settings;
  const store = await storeOf(settings);
  const secret = newSecret();
  await store.edit((keys) => {
    if (keys.some((key) => key.name === name)) throw new Error(`There is a key named "${name}". Revoke it first.`);
    return [...keys, { name, sha256: hashOf(secret), requestsPerMinute, shared, created: new Date().toISOString() }];
  });
  console.error(`Added "${name}" to ${store.label}. Only its hash is kept, so this is the one time that it is shown:`);
  console.log(secret);
}

export async function list(settings: SettingsOf["keys"]): Promise<void> {
  const keys = await (await storeOf(settings)).read();
  const width = Math.max(4, ...keys.map(({ name }) => name.length));
  const row = (name: string, limit: string, shared: string, created: string) =>
    console.log([name.padEnd(width), limit.padEnd(10), shared.padEnd(6), created].join("  "));
  row("NAME", "PER MINUTE", "SHARED", "CREATED");
  for (const { name, requestsPerMinute, shared, created } of keys) {
    row(name, String(requestsPerMinute ?? "-"), shared ? "yes" : "no", created ?? "-");
  }
}

export async function revoke(name: string, settings: SettingsOf["keys"]): Promise<void> {
  const store = await storeOf(settings);
  await store.edit((keys) => {
    if (!keys.some((key) => key.name === name)) throw new Error(`There is no key named "${name}" in ${store.label}.`);
    return keys.filter((key) => key.name !== name);
  });
  console.error(`Revoked "${name}".`);
}
