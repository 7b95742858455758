import { BlockList, isIP } from "node:net";
import { readKeys } from "./keys-file.ts";

export interface AccessSettings {
  host: string;
  keysFile?: string;
  /** `open` serves whoever can connect. */
  access?: "guarded" | "open";
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

/** Takes a name or an address, the latter with or without brackets. */
export function isLoopback(host: string): boolean {
  const address = host.replace(/^\[(.*)\]$/, "$1");
  const version = isIP(address);
  return version ? LOOPBACK.check(address, version === 4 ? "ipv4" : "ipv6") : /(^|\.)localhost$/i.test(host);
}

/** Throws for settings that would serve a network without keys by accident. */
export async function checkExposure({ host, keysFile, access }: AccessSettings): Promise<void> {
  if (keysFile && access === "open") throw new Error("--access open asks for no key. Drop it, or drop --keys-file.");
  const keys = keysFile ? await readKeys(keysFile) : [];
  if (keys.length > 0 || access === "open" || isLoopback(host)) return;
  throw new Error(
    `Other machines can reach ${host || "every address"}, and there are no keys. ` +
      "Make one with `midfill keys add NAME --keys-file FILE` and pass that --keys-file, " +
      "or serve anyone who can connect with --access open.",
  );
}
