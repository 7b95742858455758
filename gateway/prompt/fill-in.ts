import type { Family } from "../../families/family.ts";
import type { Part, Prompt, Surroundings } from "../../queue/job.ts";
import type { ModelCard } from "../../queue/model-card.ts";
import { findAutoClosed } from "../../text/brackets.ts";
import { firstCharacters, lastCharacters } from "../../text/cuts.ts";
import type { ContextFile, FillIn } from "../inputs.ts";
import { fillTemplate } from "./template.ts";
import { startOfTypedText } from "./typed-lines.ts";

/** No worker has use for more text than this, so no more is sent. */
const SENT_CHARACTERS_PER_TOKEN = 8;
const MAX_NAME_CHARACTERS = 200;
const MAX_SURROUNDING_CHARACTERS = 1_000;
/** llama.cpp's placeholders, for clients that do not tell. */
const UNNAMED = { repository: "myproject", path: "filename" };

export function formatFillIn(fillIn: FillIn, card: ModelCard & { family: Family }, warmUp: boolean): Prompt {
  const { family, contextTokens } = card;
  const { prefix, suffix, files } = fillIn;
  const maxCharacters = contextTokens * SENT_CHARACTERS_PER_TOKEN;
  const layout = files.length > 0 || fillIn.path !== undefined ? repositoryLayout(family) : { fill: family.fill };
  const name = (text: string) => [{ text: lastCharacters(text, MAX_NAME_CHARACTERS) }];
  const fill = (template: string, values: Parameters<typeof fillTemplate>[2]) =>
    fillTemplate(template, family.markers, values);

  const header = fill(layout.header ?? "", { repository: name(fillIn.repository ?? UNNAMED.repository) });
  const context = lastFiles(files, maxCharacters).map(({ path, text }) =>
    fill(layout.file ?? "", { path: name(path), text: [{ text }] }),
  );
  // Warming an empty file would push the editor's real one out of the cache.
  if (warmUp && prefix === "" && suffix === "") return { header, files: context, body: [] };

  const typedLast = card.layout === "typed-last" && layout.fill.indexOf("{prefix}") < layout.fill.indexOf("{suffix}");
  const cut = startOfTypedText(prefix, Math.min(1024, contextTokens / 8), card.stillWindows);
  const above: Part = { text: lastCharacters(prefix.slice(0, cut), maxCharacters), role: "above" };
  const typed: Part = { text: prefix.slice(cut), role: "typed" };
  const endsAtCursor = typedLast || layout.fill.endsWith("{prefix}");
  const shown = endsAtCursor && card.stillWindows ? withoutAutoClosed(fillIn) : suffix;
  const body = fill(layout.fill, {
    path: name(fillIn.path ?? UNNAMED.path),
    prefix: typedLast ? [above] : [above, typed],
    suffix: [{ text: firstCharacters(shown, maxCharacters), role: "below" }],
  });
  return { header, files: context, body: typedLast ? [...body, typed] : body };
}

/** Twice what could fit, so that the worker still has some to drop, and reports the request as truncated. */
function lastFiles(files: ContextFile[], maxCharacters: number): ContextFile[] {
  const kept: ContextFile[] = [];
  let room = 2 * maxCharacters;
  for (const file of files.toReversed()) {
    if (room <= 0) break;
    const text = firstCharacters(file.text, maxCharacters);
    kept.unshift({ path: file.path, text });
    room -= text.length;
  }
  return kept;
}

export function surroundingsOf({ prefix, suffix }: FillIn): Surroundings {
  const [, lineEnd = "", nextLine = ""] =
    /^(.*)\n?(?:[ \t]*\n)*(.*)/.exec(firstCharacters(suffix, MAX_SURROUNDING_CHARACTERS)) ?? [];
  const lineStart = lastCharacters(prefix.slice(prefix.lastIndexOf("\n") + 1), MAX_SURROUNDING_CHARACTERS);
  return { lineStart, lineEnd, nextLine: nextLine.trim() === "" ? "" : nextLine };
}

/**
 * The closers that an editor inserts would change the suffix at every opening bracket. The model is left to write them
 * itself, and a stop rule ends the suggestion there.
 */
function withoutAutoClosed(fillIn: FillIn): string {
  const { lineStart, lineEnd } = surroundingsOf(fillIn);
  const closed = findAutoClosed(lineStart, lineEnd);
  const onlyClosers = closed?.innermost && /^[;,]?$/.test(lineEnd.slice(closed.closers.length));
  return onlyClosers ? fillIn.suffix.slice(lineEnd.length) : fillIn.suffix;
}

function repositoryLayout({ repository, fill }: Family): { header?: string; file?: string; fill: string } {
  return repository ?? { file: "{text}\n\n", fill };
}
