import { basename } from "node:path";
import type { GgufMetadata } from "node-llama-cpp";
import { describeChat } from "../../chat/describe.ts";
import type { ChatCard } from "../../chat/template.ts";
import { specialTokensOf } from "./token-bytes.ts";

const INSTRUCT_WORD = /(?<![a-z])(instruct|chat|it)(?![a-z])/i;

/** The name by which a GGUF calls itself an instruct model. A chat template is no sign: Qwen's base models have one. */
export function instructName({ general }: GgufMetadata, path: string): string | undefined {
  const { finetune } = general as { finetune?: string };
  return [general.name, finetune, basename(path)].find((name) => name && INSTRUCT_WORD.test(name));
}

/** Nothing for a model without a chat template, and an error for one whose template cannot render. */
export function readChat({ tokenizer }: GgufMetadata, instruct: boolean): ChatCard | Error | undefined {
  const { chat_template: template, ggml } = tokenizer;
  if (typeof template !== "string" || template.trim() === "") return undefined;
  // The file's reader nests a key with a dot in it, unless its parent has a value of its own.
  const { "chat_template.tool_use": toolTemplate } = tokenizer as { "chat_template.tool_use"?: string };
  const spell = (id: number | undefined) => ggml.tokens[id ?? -1] ?? "";
  const source = { template, toolTemplate, bos: spell(ggml.bos_token_id), eos: spell(ggml.eos_token_id), instruct };
  try {
    return describeChat(source, [...specialTokensOf(ggml).keys()]);
  } catch (cause) {
    return new Error(`The model's chat template cannot render: ${(cause as Error).message}`, { cause });
  }
}
