import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { HttpError, invalidField } from "../http-error.ts";

const MAX_CHOICES = 16;
const MAX_STOP_STRINGS = 64;
const MAX_NAME_CHARACTERS = 256;
const MAX_ALTERNATIVES = 20;
export const MAX_BIASES = 1024;

/** An optional field. Clients write `null` for absent. */
export const maybe = <Schema extends z.ZodType>(schema: Schema) =>
  schema.nullish().transform((value) => value ?? undefined);

/** Counts before it reads: `z.array().max()` would first find fault with each of a million items. */
export const listOf = <Item extends z.ZodType>(item: Item, most: number) =>
  z
    .unknown()
    .refine((value) => !Array.isArray(value) || value.length <= most, { error: `may hold at most ${most} items` })
    .pipe(z.array(item));

const isEmpty = (value: unknown) =>
  value === undefined || value === null || value === "" || (Array.isArray(value) && value.length === 0);

/** A field that would change the result, and that Midfill can honour only when empty or at a `neutral` value. */
export const unsupported = (...neutral: unknown[]) =>
  z
    .unknown()
    .refine((value) => isEmpty(value) || neutral.some((off) => isDeepStrictEqual(off, value)), {
      error: "is not supported",
    })
    .optional();

export const shortText = z.string().max(MAX_NAME_CHARACTERS);
export const modelField = maybe(shortText);
export const flagField = maybe(z.boolean());
export const choicesField = maybe(z.int().min(1).max(MAX_CHOICES));
export const alternativesField = maybe(z.int().min(0).max(MAX_ALTERNATIVES));
export const rangeField = (least: number, most: number) => maybe(z.number().min(least).max(most));

export const stopField = maybe(
  z.preprocess((value) => (typeof value === "string" ? [value] : value), listOf(shortText, MAX_STOP_STRINGS)),
);

/** Negative means a random one. Some clients send epoch milliseconds, or 64 random bits. */
export const seedField = maybe(z.number()).transform((seed) =>
  seed === undefined || seed < 0 ? undefined : seed % 2 ** 32,
);

export const biasesByIdField = z
  .unknown()
  .refine((value) => typeof value !== "object" || Object.keys(value ?? {}).length <= MAX_BIASES, {
    error: `may hold at most ${MAX_BIASES} items`,
  })
  .pipe(z.record(z.string(), z.unknown()))
  // Read as pairs, so that an error does not quote a key.
  .transform((biases) => Object.entries(biases).map(([id, bias]) => [/^\d+$/.test(id) ? Number(id) : id, bias]))
  .pipe(z.array(z.tuple([z.int({ error: "must be a token id" }), z.number().min(-100).max(100)])));

export function readBody<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  if (!issue?.path.length) throw new HttpError("invalid_request", "The body must be a JSON object");
  throw invalidField(z.core.toDotPath(issue.path), issue.message.replace(/^Invalid input: /, ""));
}
