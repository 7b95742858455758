import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { schemaGrammar } from "../../grammar/json-schema.ts";
import { matches, wander } from "./walk.ts";

const tree = z.object({
  name: z.string().max(3),
  get children() {
    return z.array(tree).max(2).optional();
  },
});

const TYPES = {
  record: z.strictObject({
    first: z.boolean().optional(),
    'a "quoted" é': z.string().min(2).max(4),
    count: z.int(),
    last: z.enum(["x", "y"]).nullable().optional(),
  }),
  optionals: z.strictObject({ a: z.null(), b: z.literal(3), c: z.number() }).partial(),
  bounds: z.tuple([z.int().min(-12).max(305), z.number().gt(0.25).lt(1), z.number().min(-1.5).max(20)]),
  lists: z
    .array(z.union([z.string(), z.array(z.int().positive()).min(1)]))
    .min(2)
    .max(3),
  map: z.record(z.string(), z.boolean()),
  both: z.intersection(z.looseObject({ a: z.int() }), z.looseObject({ b: z.boolean() })),
  formats: z.tuple([z.iso.date(), z.iso.time(), z.iso.datetime(), z.iso.datetime({ offset: true }), z.uuid()]),
  keyed: z.tuple([z.record(z.enum(["a", "b"]), z.int()), z.partialRecord(z.enum(["c"]), z.null())]),
  tree,
  anything: z.unknown(),
};

test.each(Object.entries(TYPES))("whatever the grammar of %s allows is valid", (_, type) => {
  const grammar = schemaGrammar(z.toJSONSchema(type));
  const property = fc.property(fc.array(fc.nat(), { maxLength: 60, size: "max" }), (choices) => {
    // Zod counts UTF-16 units where JSON Schema counts characters.
    const text = wander(grammar, choices).replace(/[\u{10000}-\u{10ffff}]/gu, "x");
    expect(type.safeParse(JSON.parse(text)).error).toBeUndefined();
  });
  fc.assert(property, { seed: 8, numRuns: 40 });
});

test.each([
  ["record", { 'a "quoted" é': "a\n😀", count: -5, last: null }],
  ["optionals", {}],
  ["optionals", { b: 3, c: 1.5e-7 }],
  ["bounds", [305, 0.2501, -1.5]],
  ["map", { one: true, two: false }],
  ["keyed", [{ a: 1, b: 2 }, { c: null }]],
  ["tree", { name: "a", children: [{ name: "b", children: [] }] }],
  ["anything", { a: [1, "b", null, {}] }],
])("the grammar of %s allows %j, compact or indented", (name, value) => {
  const grammar = schemaGrammar(z.toJSONSchema(TYPES[name]));
  expect([0, 2].map((indent) => matches(grammar, JSON.stringify(value, null, indent)))).toEqual([true, true]);
});

test.each([
  [z.toJSONSchema(z.email()), "ada.l@example.org", "ada..l@example.org"],
  [z.toJSONSchema(z.iso.datetime()), "2024-12-31T23:59:59Z", "2024-12-31T23:59:59+01:00"],
  [{ type: "string", enum: ["a", null] }, "a", null],
  [{ type: "integer", enum: [1, 1.5] }, 1, 1.5],
  [{ anyOf: [{ not: {} }, { type: "string" }] }, "a", 1],
  [{ $ref: "#/$defs/a%20b", $defs: { "a b": { type: "null" } } }, null, 1],
])("schema %# tells good from bad", (schema, good, bad) => {
  const grammar = schemaGrammar(schema);
  expect([good, bad].map((value) => matches(grammar, JSON.stringify(value)))).toEqual([true, false]);
});

const many = (length: number, make: (n: number) => unknown) => Array.from({ length }, (_, n) => make(n));
const propertiesOf = (schemas: unknown[]) => ({ properties: Object.fromEntries(schemas.entries()) });

test.each([
  propertiesOf(many(800, (n) => ({ type: "number", minimum: -123_456_789_012 - n, maximum: 98_765_432_101 }))),
  { required: many(5_000, String), anyOf: many(100, () => ({})) },
  { enum: many(9_000, Number), anyOf: many(1_000, () => ({})) },
  { allOf: many(1_000, () => ({ $ref: "#/$defs/a" })), $defs: { a: propertiesOf(many(1_500, () => ({}))) } },
])("a short schema that stands for a vast grammar is refused: %#", (schema) => {
  expect(() => schemaGrammar(schema)).toThrow(/too large a grammar/);
});

test("bounds allow exactly the numbers between them", () => {
  const number = fc.integer({ min: -2_000, max: 2_000 });
  const property = fc.property(number, fc.nat(1_500), number, fc.constantFrom(1, 100), (low, span, value, scale) => {
    const type = scale === 1 ? "integer" : "number";
    const grammar = schemaGrammar({ type, minimum: low / scale, exclusiveMaximum: (low + span + 1) / scale });
    for (const tried of [value, low - 1, low, low + span, low + span + 1]) {
      expect(matches(grammar, `${tried / scale}`)).toBe(tried >= low && tried <= low + span);
    }
  });
  fc.assert(property, { seed: 8, numRuns: 300 });
});

test.each([
  ["date", "2024-04-30", "2024-04-31"],
  ["date", "2024-02-29", "2023-02-29"],
  ["date-time", "2024-12-31T23:59:59.5+01:00", "2024-12-31T24:00:00Z"],
  ["uuid", "9b2c1f0e-7d3a-4c55-8e21-0a1b2c3d4e5f", "9b2c1f0e"],
])("the format %s allows %s, and not %s", (format, good, bad) => {
  const grammar = schemaGrammar({ type: "string", format });
  expect([good, bad].map((text) => matches(grammar, `"${text}"`))).toEqual([true, false]);
});

test.each([
  [{ type: "string", pattern: "^a" }, /"pattern" is not supported/],
  [z.toJSONSchema(z.email().max(9)), /"pattern" is not supported/],
  [{ propertyNames: { maxLength: 2 } }, /"propertyNames" is not supported/],
  [{ type: "text" }, /"type"/],
  [{ $ref: "https://example.com/a.json" }, /leads to nothing/],
  [{ $ref: "#" }, /starts with itself/],
  [{ type: "integer", minimum: 3, maximum: 2 }, /within the bounds/],
  [{ properties: { a: 1 } }, /must be an object/],
  [{ anyOf: Array.from({ length: 3_000 }, (_, n) => ({ const: n })) }, /more than 2000 parts/],
])("a schema that cannot be honoured is refused: %#", (schema, cause) => {
  expect(() => schemaGrammar(schema)).toThrow(cause);
});
