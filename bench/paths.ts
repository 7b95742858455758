import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "..");
export const PACKAGES = join(ROOT, "node_modules");
export const CACHE = join(ROOT, ".cache", "bench");
