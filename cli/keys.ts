import { editKeys, hashOf, newSecret, readKeys } from "../gateway/access/keys-file.ts";
import type { SettingsOf } from "./settings.ts";

export interface NewKeySettings {
  rateLimit?: number;
  shared?: boolean;
}

/** Only the key goes to standard output, so that a script can take it. */
export async function add(name: string, settings: SettingsOf["keys"] & NewKeySettings): Promise<void> {
  const { keysFile, rateLimit: requestsPerMinute, shared } = settings;
  const secret = newSecret();
  await editKeys(keysFile, (keys) => {
    if (keys.some((key) => key.name === name)) throw new Error(`There is a key named "${name}". Revoke it first.`);
    return [...keys, { name, sha256: hashOf(secret), requestsPerMinute, shared, created: new Date().toISOString() }];
  });
  console.error(`Added "${name}" to ${keysFile}. Only its hash is kept, so this is the one time that it is shown:`);
  console.log(secret);
}

export async function list({ keysFile }: SettingsOf["keys"]): Promise<void> {
  const keys = await readKeys(keysFile);
  const width = Math.max(4, ...keys.map(({ name }) => name.length));
  const row = (name: string, limit: string, shared: string, created: string) =>
    console.log([name.padEnd(width), limit.padEnd(10), shared.padEnd(6), created].join("  "));
  row("NAME", "PER MINUTE", "SHARED", "CREATED");
  for (const { name, requestsPerMinute, shared, created } of keys) {
    row(name, String(requestsPerMinute ?? "-"), shared ? "yes" : "no", created ?? "-");
  }
}

export async function revoke(name: string, { keysFile }: SettingsOf["keys"]): Promise<void> {
  await editKeys(keysFile, (keys) => {
    if (!keys.some((key) => key.name === name)) throw new Error(`There is no key named "${name}" in ${keysFile}.`);
    return keys.filter((key) => key.name !== name);
  });
  console.error(`Revoked "${name}".`);
}
