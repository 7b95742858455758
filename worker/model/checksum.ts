import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";

export async function requireChecksum(path: string, expected: string): Promise<void> {
  const digest = createHash("sha256");
  await pipeline(createReadStream(path), digest);
  const actual = digest.digest("hex");
  if (actual === expected.trim().toLowerCase()) return;
  throw new Error(
    `The SHA-256 of ${path} is ${actual}, not that of --model-sha256. Delete the file, or correct the setting.`,
  );
}
