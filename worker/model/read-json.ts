import { readFile } from "node:fs/promises";
import { z } from "zod";

/** Reads a JSON file that a user wrote. A failure names the file, as `what`, and the cause. */
export async function readJson<T>(what: string, path: string, schema: z.ZodType<T>): Promise<T> {
  try {
    // TextDecoder drops the byte order mark that some editors save.
    return schema.parse(JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path))));
  } catch (cause) {
    const reason = cause instanceof z.ZodError ? z.prettifyError(cause) : (cause as Error).message;
    throw new Error(`Cannot use the ${what} ${path}: ${reason}`);
  }
}
