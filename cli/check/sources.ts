import { readFile } from "node:fs/promises";
import { toUnixText } from "../../gateway/line-ends.ts";

/** The text of a source file, as an editor would send it. */
export async function readSource(path: string): Promise<string> {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path));
    if (text.includes("\0")) throw new Error("it is binary, or text in another encoding");
    return toUnixText(text);
  } catch (error) {
    throw new Error(`Cannot read ${path} as a UTF-8 source file: ${(error as Error).message}`);
  }
}
