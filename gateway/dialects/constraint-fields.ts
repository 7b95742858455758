import { z } from "zod";
import { parseGbnf } from "../../grammar/gbnf.ts";
import type { Grammar } from "../../grammar/grammar.ts";
import { schemaGrammar } from "../../grammar/json-schema.ts";
import { blamingField, invalidField } from "../http-error.ts";
import { maybe } from "./fields.ts";

const MAX_CHARACTERS = 65_536;
const MAX_JSON_DEPTH = 128;
export const ANY_OBJECT = { type: "object" };

const isShallow = (value: unknown, depth = 0): boolean =>
  typeof value !== "object" ||
  value === null ||
  (depth < MAX_JSON_DEPTH && Object.values(value).every((item) => isShallow(item, depth + 1)));

/** JSON that goes on to code that recurses. */
export const nestedJson = z
  .unknown()
  .refine((value) => isShallow(value), { error: `may be nested at most ${MAX_JSON_DEPTH} deep`, abort: true });

export const schemaField = nestedJson
  .pipe(z.custom<object>((value) => typeof value === "object" && value && !Array.isArray(value), "must be an object"))
  .refine((schema) => JSON.stringify(schema).length <= MAX_CHARACTERS, `may have at most ${MAX_CHARACTERS} characters`);

export const constraintFields = z.object({
  grammar: maybe(z.string().max(MAX_CHARACTERS)),
  json_schema: maybe(schemaField),
  response_format: maybe(
    z.object({
      type: z.enum(["text", "json_object", "json_schema"]),
      json_schema: maybe(z.object({ schema: maybe(schemaField) })),
      /** llama.cpp's place for it. */
      schema: maybe(schemaField),
    }),
  ),
});

export const grammarOfSchema = (field: string, schema: object): Grammar =>
  blamingField(field, () => schemaGrammar(schema));

/** The one grammar that a request asks for, if any. */
export function grammarOf(body: z.output<typeof constraintFields>): Grammar | undefined {
  const { grammar, json_schema, response_format: format } = body;
  const formatted = format && format.type !== "text";
  if ([grammar, json_schema, formatted].filter(Boolean).length > 1) {
    throw invalidField(
      grammar ? "grammar" : "json_schema",
      "only one of grammar, json_schema and response_format may be set",
    );
  }
  if (grammar) return blamingField("grammar", () => parseGbnf(grammar));
  if (json_schema) return grammarOfSchema("json_schema", json_schema);
  if (!formatted) return undefined;
  const schema = format.json_schema?.schema ?? format.schema;
  if (!schema && format.type === "json_schema") throw invalidField("response_format.json_schema.schema", "is missing");
  return grammarOfSchema("response_format", schema ?? ANY_OBJECT);
}
