import { z } from "zod";
import { MAX_CONTEXT_FILES } from "../../inputs.ts";
import type { Dialect, Exchange } from "../dialect.ts";
import { listOf, maybe, modelField, rangeField, readBody, seedField, unsupported } from "../fields.ts";
import { truncatedOf } from "../openai/reply.ts";

/** Tabby's own server stops here too, and its editors cannot name a length. */
const MAX_TOKENS = 64;

const snippetsField = maybe(listOf(z.object({ filepath: z.string(), body: z.string() }), MAX_CONTEXT_FILES));

const schema = z.object({
  model: modelField,
  segments: z.object({
    prefix: z.string(),
    suffix: maybe(z.string()),
    filepath: maybe(z.string()),
    declarations: snippetsField,
    relevant_snippets_from_changed_files: snippetsField,
    relevant_snippets_from_recently_opened_files: snippetsField,
  }),
  temperature: rangeField(0, 2),
  seed: seedField,
  mode: unsupported("standard"),
  debug_options: maybe(z.object({ raw_prompt: unsupported() })),
});

/** Tabby's editors post to OpenAI's path, with `segments` in place of `prompt`. */
export function withSegments(dialect: Dialect): Dialect {
  const hasSegments = (json: unknown) =>
    typeof json === "object" && json !== null && "segments" in json && json.segments !== null;
  return { ...dialect, read: (json) => (hasSegments(json) ? readSegments(json) : dialect.read(json)) };
}

function readSegments(json: unknown): Exchange {
  const { model, segments, temperature, seed } = readBody(schema, json);
  const { prefix, suffix = "", filepath: path } = segments;
  // Tabby lists the most important first.
  const files = [
    segments.declarations,
    segments.relevant_snippets_from_changed_files,
    segments.relevant_snippets_from_recently_opened_files,
  ]
    .flatMap((snippets) => snippets ?? [])
    .slice(0, MAX_CONTEXT_FILES)
    .map(({ filepath, body }) => ({ path: filepath, text: body.endsWith("\n") ? body : `${body}\n` }))
    .reverse();
  return {
    model,
    inputs: [
      {
        prompt: { kind: "fill-in", prefix, suffix, files, path },
        sampling: { temperature, seed },
        defaultTemperature: 0,
        limits: { maxTokens: MAX_TOKENS },
        choices: 1,
      },
    ],
    whole: (choices, { id, card }) => ({
      id: `cmpl-${id}`,
      model: card.name,
      choices: choices.map(({ choice, text }) => ({ index: choice, text })),
      mode: "standard",
      truncated: truncatedOf(choices),
    }),
  };
}
