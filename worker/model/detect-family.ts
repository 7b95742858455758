import type { GgufMetadata } from "node-llama-cpp";
import { type Family, familySchema } from "../../families/family.ts";
import { KNOWN_FAMILIES, qwenLayout } from "../../families/known.ts";
import { readJson } from "./read-json.ts";
import { readAddedTokens } from "./tokenizer-config.ts";

export interface FamilyOptions {
  /** A known family's name, or the path of a JSON file that describes one. */
  family?: string;
  /** The path of the model's `tokenizer_config.json`. */
  tokenizerConfig?: string;
}

export interface DetectedFamily {
  family: Family;
  /** The family's markers, and those of its end tokens that the model has. */
  markerIds: Map<string, number>;
  /** Where the family came from, for the log. */
  source: string;
}

type TokenIds = Map<string, number>;

/**
 * Many families spell their markers alike. These tell them apart, by other tokens or by what the GGUF calls itself.
 * They are tried in order, ahead of `PLAIN_FAMILIES`.
 */
const SIGNS: Record<string, { tokens?: string[]; calledLike?: RegExp }> = {
  codegemma: { tokens: ["<|file_separator|>"] },
  granite4: { calledLike: /granite/i },
  "qwen3.5": { calledLike: /qwen3\.?5/i },
  "qwen3-coder": { calledLike: /qwen3/i },
  mellum: { calledLike: /mellum/i },
  granite: { calledLike: /granite/i },
  codeqwen: { tokens: ["<reponame>", "<file_sep>"] },
  starcoder2: { tokens: ["<repo_name>", "<file_sep>"] },
};
const PLAIN_FAMILIES = KNOWN_FAMILIES.filter(({ name }) => !(name in SIGNS));
const SIGNED_FAMILIES = Object.keys(SIGNS).flatMap((sign) => KNOWN_FAMILIES.filter(({ name }) => name === sign));

const REMEDIES =
  "Name a base coder model with --model. If this model was trained to fill in, describe its markers with " +
  "--family FILE.json, or name its tokenizer_config.json with --tokenizer-config.";

export class NoMarkers extends Error {}

/** Finds how a model fills in: as the user says, else by its FIM metadata, its vocabulary, or its tokenizer config. */
export async function detectFamily(metadata: GgufMetadata, options: FamilyOptions = {}): Promise<DetectedFamily> {
  const vocabulary: TokenIds = new Map(metadata.tokenizer.ggml.tokens.map((text, id) => [text, id]));
  const added = options.tokenizerConfig ? await readAddedTokens(options.tokenizerConfig, metadata) : [];
  const ids: TokenIds = new Map([...added, ...vocabulary]);

  const finders = {
    "--family": () => (options.family ? namedFamily(options.family) : undefined),
    "GGUF metadata": () => declaredFamily(metadata, ids),
    vocabulary: () => matchingFamilies(metadata, vocabulary)[0],
    "tokenizer config": () => matchingFamilies(metadata, ids)[0],
  };
  for (const [source, find] of Object.entries(finders)) {
    const family = await find();
    if (family) return { ...fitToModel(family, ids), source };
  }
  const unhelpful = options.tokenizerConfig ? `, and ${options.tokenizerConfig} lists none that fit it` : "";
  throw new NoMarkers(`This model cannot fill in code: it has no fill-in-the-middle markers${unhelpful}. ${REMEDIES}`);
}

async function namedFamily(nameOrPath: string): Promise<Family> {
  const known = KNOWN_FAMILIES.find(({ name }) => name === nameOrPath.toLowerCase());
  if (known) return known;
  if (/[/\\]|\.json$/i.test(nameOrPath)) return readJson("family file", nameOrPath, familySchema);
  const names = KNOWN_FAMILIES.map(({ name }) => name).join(", ");
  throw new Error(`Unknown family "${nameOrPath}". --family takes the path of a .json file, or one of: ${names}.`);
}

/** The metadata gives ids but no order, so a known family with the same markers is the better description. */
function declaredFamily(metadata: GgufMetadata, ids: TokenIds): Family | undefined {
  const keys = metadata.tokenizer.ggml;
  const spell = (id: number | undefined) => (id === undefined ? undefined : keys.tokens[id]);
  // As in llama.cpp, the older keys win.
  const pre = spell(keys.prefix_token_id ?? keys.fim_pre_token_id);
  const suf = spell(keys.suffix_token_id ?? keys.fim_suf_token_id);
  const mid = spell(keys.middle_token_id ?? keys.fim_mid_token_id);
  if (!pre || !suf || !mid) return undefined;

  const isDeclared = (marker: string) => [pre, suf, mid].includes(marker);
  return (
    matchingFamilies(metadata, ids).find((family) => fillMarkers(family).every(isDeclared)) ?? {
      name: "generic",
      ...qwenLayout([pre, suf, mid], spell(keys.fim_rep_token_id), spell(keys.fim_sep_token_id)),
      endTokens: [keys.fim_pad_token_id, keys.fim_sep_token_id, keys.eot_token_id].flatMap((id) => spell(id) ?? []),
    }
  );
}

/** The known families that this model could belong to, likeliest first. */
function matchingFamilies({ general, tokenizer }: GgufMetadata, ids: TokenIds): Family[] {
  const called = [general.architecture, general.name, tokenizer.ggml.pre].join(" ");
  return [...SIGNED_FAMILIES, ...PLAIN_FAMILIES].filter((family) => {
    const { tokens = [], calledLike } = SIGNS[family.name] ?? {};
    return [...fillMarkers(family), ...tokens].every((token) => ids.has(token)) && (calledLike?.test(called) ?? true);
  });
}

/** The markers that a model cannot do without. The others only lay out context files. */
function fillMarkers(family: Family): string[] {
  return family.markers.filter((marker) => family.fill.includes(marker));
}

function fitToModel(family: Family, ids: TokenIds): Omit<DetectedFamily, "source"> {
  const missing = fillMarkers(family).filter((marker) => !ids.has(marker));
  if (missing.length > 0) {
    throw new Error(`This model cannot fill in as ${family.name}: it lacks ${missing.join(" ")}. ${REMEDIES}`);
  }

  const markerIds: TokenIds = new Map();
  for (const token of [...family.markers, ...family.endTokens]) {
    const id = ids.get(token);
    if (id !== undefined) markerIds.set(token, id);
  }
  const markers = family.markers.filter((marker) => ids.has(marker));
  const { repository: _, ...singleFile } = family;
  return { family: markers.length === family.markers.length ? family : { ...singleFile, markers }, markerIds };
}
