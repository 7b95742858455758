import type { GgufMetadata } from "node-llama-cpp";
import { z } from "zod";
import { readJson } from "./read-json.ts";

const configSchema = z.object({
  added_tokens_decoder: z.record(z.string().regex(/^\d+$/), z.object({ content: z.string() })),
});

/** How converters spell a slot that they had no text for: `[PAD151659]`, `<unused7>`. */
const PLACEHOLDER = /^[<[].*\w.*[>\]]$/;

/**
 * The ids of the special tokens that a `tokenizer_config.json` lists. A token counts only where the model has a spare
 * slot for it, since another model's config would otherwise turn words into markers.
 */
export async function readAddedTokens(path: string, metadata: GgufMetadata): Promise<Map<string, number>> {
  const config = await readJson("tokenizer config", path, configSchema);
  const { tokens, bos_token_id, eos_token_id } = metadata.tokenizer.ggml;
  const isSpare = (id: number) => PLACEHOLDER.test(tokens[id] ?? "") && id !== bos_token_id && id !== eos_token_id;
  return new Map(
    Object.entries(config.added_tokens_decoder)
      .map(([id, { content }]) => [content, Number(id)] as const)
      .filter(([, id]) => isSpare(id)),
  );
}
