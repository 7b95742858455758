import { z } from "zod";
import { HttpError, invalidField } from "../http-error.ts";

export const MAX_CHOICES = 16;
const MAX_STOP_STRINGS = 64;
const MAX_STOP_CHARACTERS = 256;

/** An optional field. Clients write `null` for absent. */
export const maybe = <Schema extends z.ZodType>(schema: Schema) =>
  schema.nullish().transform((value) => value ?? undefined);

/** Counts before it reads: `z.array().max()` would first find fault with each of a million items. */
export const listOf = <Item extends z.ZodType>(item: Item, most: number) =>
  z
    .unknown()
    .refine((value) => !Array.isArray(value) || value.length <= most, { error: `may hold at most ${most} items` })
    .pipe(z.array(item));

/** A field that would change the result, and that Midfill can honour only at its `neutral` values. */
export const unsupported = (...neutral: unknown[]) =>
  z
    .unknown()
    .refine((value) => value === undefined || value === null || neutral.includes(value), { error: "is not supported" })
    .optional();

export const stopField = maybe(
  z.preprocess(
    (value) => (typeof value === "string" ? [value] : value),
    z.array(z.string().max(MAX_STOP_CHARACTERS)).max(MAX_STOP_STRINGS),
  ),
);

/** Negative means a random one. Some clients send epoch milliseconds, or 64 random bits. */
export const seedField = maybe(z.number()).transform((seed) =>
  seed === undefined || seed < 0 ? undefined : seed % 2 ** 32,
);

export const choicesField = maybe(z.int().min(1).max(MAX_CHOICES));

export const biasesByIdField = z
  .record(z.string().regex(/^\d+$/), z.number().min(-100).max(100), {
    error: "must map token ids to numbers from -100 to 100",
  })
  .transform((biases) => Object.entries(biases).map(([id, bias]): [number, number] => [Number(id), bias]));

export function readBody<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  if (!issue?.path.length) throw new HttpError("invalid_request", "The body must be a JSON object");
  throw invalidField(z.core.toDotPath(issue.path), issue.message.replace(/^Invalid input: /, ""));
}
