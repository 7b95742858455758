import { hash, randomBytes } from "node:crypto";
import { type FileHandle, open, readFile, realpath, rename, rm, stat } from "node:fs/promises";
import { z } from "zod";

const VERSION = 1;

// Strict, because a misspelt limit would otherwise be no limit.
const keySchema = z.strictObject({
  name: z
    .string()
    .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N} .@_+-]{0,99}$/u, "use up to 100 letters, digits, spaces and .@_+-"),
  sha256: z
    .string()
    .toLowerCase()
    .regex(/^[0-9a-f]{64}$/, "expected the key's SHA-256 as 64 hex digits"),
  requestsPerMinute: z.int().positive().nullish(),
  /** Several people use it. */
  shared: z.boolean().nullish(),
  created: z.string().nullish(),
});
export type Key = z.infer<typeof keySchema>;

const allDiffer = (values: string[]) => new Set(values).size === values.length;
const fileSchema = z.strictObject({
  version: z.literal(VERSION, `this Midfill reads version ${VERSION} only`),
  keys: z
    .array(keySchema)
    .refine((keys) => allDiffer(keys.map(({ name }) => name)), "two keys have the same name")
    .refine((keys) => allDiffer(keys.map(({ sha256 }) => sha256)), "two keys have the same hash"),
});

/** It is random throughout, so a fast hash is as safe for it as a slow one. */
export const newSecret = (): string => `mf_${randomBytes(24).toString("base64url")}`;
export const hashOf = (secret: string): string => hash("sha256", secret);

export function parseKeys(content: Uint8Array): Key[] {
  try {
    // Unlike `toString`, this drops a byte order mark.
    return checked(JSON.parse(new TextDecoder().decode(content))).keys;
  } catch (cause) {
    throw cause instanceof SyntaxError ? new Error("it is not valid JSON in UTF-8", { cause }) : cause;
  }
}

export const formatKeys = (keys: Key[]): string => `${JSON.stringify(checked({ version: VERSION, keys }), null, 2)}\n`;

export async function readKeys(path: string): Promise<Key[]> {
  try {
    return parseKeys(await readFile(path));
  } catch (cause) {
    throw new Error(`Cannot read the keys in ${path}: ${(cause as Error).message}`, { cause });
  }
}

/** Makes the file if there is none. The new one is written beside it and renamed, and meanwhile is the lock. */
export async function editKeys(path: string, edit: (keys: Key[]) => Key[]): Promise<void> {
  const existing = await realpath(path).catch(() => undefined);
  const target = existing ?? path;
  const lock = `${target}.lock`;
  const file = await open(lock, "wx", 0o600).catch((cause: NodeJS.ErrnoException) => {
    const reason =
      cause.code === "EEXIST" ? `another command is changing it. If none is, remove ${lock}` : cause.message;
    throw new Error(`Cannot write ${path}: ${reason}`, { cause });
  });
  try {
    const keys = edit(existing ? await readKeys(path) : []);
    if (existing) await copyPermissions(existing, file);
    await file.writeFile(formatKeys(keys));
    await file.sync().finally(() => file.close());
    await rename(lock, target);
  } catch (error) {
    await file.close();
    await rm(lock, { force: true });
    throw error;
  }
}

/** Otherwise an edit under `sudo` would leave a file that the gateway cannot read, and a revoked key would go on working. */
async function copyPermissions(path: string, file: FileHandle): Promise<void> {
  const { uid, gid, mode } = await stat(path);
  await file.chown(uid, gid).catch((cause: Error) => {
    throw new Error(`Cannot write ${path} and keep its owner and group. Run this as root.`, { cause });
  });
  await file.chmod(mode);
}

function checked(content: unknown): z.infer<typeof fileSchema> {
  const { data, error } = fileSchema.safeParse(content);
  if (data) return data;
  const [issue] = error.issues;
  throw new Error([z.core.toDotPath(issue?.path ?? []), issue?.message].filter(Boolean).join(": "));
}
