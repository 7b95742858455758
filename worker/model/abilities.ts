import type { GgufMetadata } from "node-llama-cpp";
import type { ChatCard } from "../../chat/template.ts";
import { instructName, readChat, readTemplate } from "./chat.ts";
import { type DetectedFamily, detectFamily, type FamilyOptions, NoMarkers } from "./detect-family.ts";
import { specialTokensOf } from "./token-bytes.ts";

export interface AbilityOptions extends FamilyOptions {
  /** The path of a Jinja template, in place of the model's own. */
  chatTemplate?: string;
}

export interface Abilities {
  fillIn?: DetectedFamily;
  chat?: ChatCard;
  /** The markers that end an answer. */
  endIds: Map<string, number>;
  /** Why it cannot fill in, or cannot use its chat template. */
  lacks: string[];
}

/** Throws for a model that can neither fill in nor chat, and for one that cannot do either as the user says. */
export async function abilitiesOf(metadata: GgufMetadata, path: string, options: AbilityOptions): Promise<Abilities> {
  const found = await detectFamily(metadata, options).catch((error: unknown) => {
    if (error instanceof NoMarkers && !options.tokenizerConfig) return error;
    throw error;
  });
  const fillIn = found instanceof Error ? undefined : found;
  const given = options.chatTemplate === undefined ? undefined : await readTemplate(options.chatTemplate);
  const described = readChat(
    metadata,
    !fillIn || given !== undefined || instructName(metadata, path) !== undefined,
    given,
  );
  if (given !== undefined && described instanceof Error) throw described;
  const chat = described instanceof Error ? undefined : described;
  const lacks = [found, described].filter((each) => each instanceof Error).map(({ message }) => message);
  if (!fillIn && !chat) throw new Error(lacks.join(" "));

  const turnEnds = [...specialTokensOf(metadata.tokenizer.ggml)].filter(([spelling]) => chat?.stop.includes(spelling));
  return { fillIn, chat, endIds: new Map([...turnEnds, ...(fillIn?.markerIds ?? [])]), lacks };
}
