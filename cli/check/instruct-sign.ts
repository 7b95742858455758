import { basename } from "node:path";
import { readGgufFileInfo } from "node-llama-cpp";

const INSTRUCT_WORD = /(?<![a-z])(instruct|chat|it)(?![a-z])/i;

/** The name by which a GGUF calls itself an instruct model. A chat template is no sign: Qwen's base models have one. */
export async function instructName(path: string): Promise<string | undefined> {
  const { general } = (await readGgufFileInfo(path, { readTensorInfo: false, logWarnings: false })).metadata;
  const { finetune } = general as { finetune?: string };
  return [general.name, finetune, basename(path)].find((name) => name && INSTRUCT_WORD.test(name));
}
