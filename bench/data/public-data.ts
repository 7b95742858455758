import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import type { Options } from "../options.ts";

export function readPublicData(options: Options, path: string, origin: string): string {
  if (!options.data) throw new Error(`this row needs --data DIR, a folder that holds ${path} from ${origin}`);
  return gunzipSync(readFileSync(join(options.data, path))).toString();
}
