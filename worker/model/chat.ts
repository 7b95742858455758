import { readFile } from "node:fs/promises";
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

export async function readTemplate(path: string): Promise<string> {
  const bytes = await readFile(path).catch((cause: Error) => {
    throw new Error(`Cannot read --chat-template: ${cause.message}`, { cause });
  });
  // Jinja itself reads every line end as \n.
  return new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");
}

/** Nothing for a model without a chat template, and an error for one whose template cannot render. */
export function readChat({ tokenizer }: GgufMetadata, instruct: boolean, given?: string): ChatCard | Error | undefined {
  const { chat_template: own, ggml } = tokenizer;
  const template = given ?? (typeof own === "string" && own.trim() !== "" ? own : undefined);
  if (template === undefined) return undefined;
  // The file's reader nests a key with a dot in it, unless its parent has a value of its own.
  const { "chat_template.tool_use": ownForTools } = tokenizer as { "chat_template.tool_use"?: string };
  const toolTemplate = given === undefined ? ownForTools : undefined;
  const spell = (id: number | undefined) => ggml.tokens[id ?? -1] ?? "";
  const source = { template, toolTemplate, bos: spell(ggml.bos_token_id), eos: spell(ggml.eos_token_id), instruct };
  try {
    return describeChat(source, [...specialTokensOf(ggml).keys()]);
  } catch (cause) {
    return new Error(
      `The chat template cannot render: ${(cause as Error).message}. Name another with --chat-template.`,
      { cause },
    );
  }
}
