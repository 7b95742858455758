import { z } from "zod";
import { GrammarError } from "./grammar.ts";
import { KNOWN_PATTERNS } from "./json-syntax.ts";

const type = z.enum(["object", "array", "string", "number", "integer", "boolean", "null"]);
const count = z.int().min(0);
const schemas = z.array(z.unknown());

const keywordsSchema = z
  .object({
    $ref: z.string(),
    type: z.union([type, z.array(type).min(1)], { error: "is no JSON type" }),
    const: z.unknown(),
    enum: schemas.min(1),
    anyOf: schemas.min(1),
    oneOf: schemas.min(1),
    allOf: schemas.min(1),
    // `z.record` would drop a property that is named __proto__.
    properties: z.custom<Record<string, unknown>>((value) => typeof value === "object" && value !== null),
    required: z.array(z.string()),
    additionalProperties: z.unknown(),
    propertyNames: z.strictObject({ type: z.literal("string"), enum: z.array(z.string()) }).partial(),
    items: z.unknown(),
    prefixItems: schemas,
    minItems: count,
    maxItems: count,
    minLength: count,
    maxLength: count,
    format: z.string(),
    pattern: z.string(),
    minimum: z.number(),
    maximum: z.number(),
    exclusiveMinimum: z.number(),
    exclusiveMaximum: z.number(),
  })
  .partial();

export type Keywords = z.output<typeof keywordsSchema>;
export type JsonType = z.output<typeof type>;
export const JSON_TYPES = type.options;

/** They limit a value in ways that a grammar cannot follow. */
const UNENFORCED =
  /^(patternProperties|multipleOf|uniqueItems|contains|m(in|ax)Properties|not|if|dependen(cies|tRequired|tSchemas)|\$dynamicRef)$/;

/** One level of a schema. With `strict`, a keyword that would go unheeded is an error. */
export function readKeywords(schema: unknown, strict: boolean): Keywords {
  if (schema === true) return {};
  if (typeof schema !== "object" || schema === null || Array.isArray(schema)) {
    if (strict) throw new GrammarError("a schema must be an object");
    return {};
  }
  const given = Object.entries(schema);
  const isUnenforced = ([name, value]: [string, unknown]) => {
    if (name === "pattern") return !KNOWN_PATTERNS.has(value) || "minLength" in schema || "maxLength" in schema;
    if (name === "propertyNames") return !keywordsSchema.shape.propertyNames.safeParse(value).success;
    return UNENFORCED.test(name) && value !== false;
  };
  const [unenforced] = (strict && given.find(isUnenforced)) || [];
  if (unenforced) throw new GrammarError(`the keyword "${unenforced}" is not supported`);

  const { data, error } = keywordsSchema.safeParse(schema);
  // Draft 7 writes a tuple as a list of `items`.
  if (data) return Array.isArray(data.items) ? { ...data, prefixItems: data.items, items: false } : data;
  const faulty = new Set(error.issues.map(({ path }) => path[0]));
  if (strict) throw new GrammarError(`the keyword "${String([...faulty][0])}" has a value of the wrong kind`);
  return readKeywords(Object.fromEntries(given.filter(([name]) => !faulty.has(name))), strict);
}

/** What both say. With `strict`, two that say different things of one keyword are an error. */
export function mergeKeywords(a: Keywords, b: Keywords, strict: boolean): Keywords {
  const merged = { ...a, ...b };
  const clashes = (x: object = {}, y: object = {}) =>
    Object.entries(x).filter(([name, value]) => {
      return Object.hasOwn(y, name) && JSON.stringify(value) !== JSON.stringify(y[name as keyof typeof y]);
    });
  const [clash] = clashes(a, b).filter(([name]) => name !== "properties" && name !== "required");
  if (strict && clash) throw new GrammarError(`combined schemas differ in "${clash[0]}", which is not supported`);
  if (a.required && b.required) merged.required = [...a.required, ...b.required];
  if (a.properties && b.properties) {
    const both = clashes(a.properties, b.properties).map(([name, value]) => [
      name,
      { allOf: [value, b.properties?.[name]] },
    ]);
    merged.properties = { ...a.properties, ...b.properties, ...Object.fromEntries(both) };
  }
  return merged;
}
