import { unescape } from "node:querystring";
import { isDeepStrictEqual } from "node:util";
import {
  choice,
  type Expression,
  type Grammar,
  GrammarError,
  MAX_DEPTH,
  optional,
  Rules,
  repeat,
  sequence,
} from "./grammar.ts";
import { JSON_SYNTAX, KNOWN_PATTERNS, STRING_FORMATS } from "./json-syntax.ts";
import { numbersWithin } from "./numbers.ts";
import { JSON_TYPES, type JsonType, type Keywords, mergeKeywords, readKeywords } from "./schema-keywords.ts";

const MAX_SUBSCHEMAS = 2_000;
const BOUNDED_DECIMALS = 4;

export function schemaGrammar(schema: unknown): Grammar {
  const rules = new Rules();
  rules.define("root", new SchemaCompiler(rules, schema, true).value());
  return rules.finish();
}

/** Writes rules for JSON that a schema accepts: not all of it, since properties come in their order and no others do. */
export class SchemaCompiler {
  readonly #rules: Rules;
  readonly #root: unknown;
  readonly #strict: boolean;
  readonly #space: Expression;
  readonly #comma: Expression;
  #subschemas = 0;

  constructor(rules: Rules, root: unknown, strict: boolean) {
    this.#rules = rules;
    this.#root = root;
    this.#strict = strict;
    this.#space = this.#syntax("space");
    this.#comma = sequence(",", this.#space);
  }

  value(schema: unknown = this.#root, depth = 0): Expression {
    // A string would be taken for a rule's name.
    const name = typeof schema === "string" ? null : schema;
    return this.#rules.once(name, () => this.#compile(readKeywords(schema, this.#strict), depth + 1));
  }

  #compile(keywords: Keywords, depth: number): Expression {
    if (depth > MAX_DEPTH) throw new GrammarError(`it is nested more than ${MAX_DEPTH} deep`);
    if (++this.#subschemas > MAX_SUBSCHEMAS) throw new GrammarError(`it has more than ${MAX_SUBSCHEMAS} parts`);
    const { $ref, allOf, anyOf, oneOf, ...own } = keywords;
    const along = (schema: unknown, rest: Keywords) => {
      if (Object.keys(rest).length === 0) return this.value(schema, depth);
      return this.#rules.share(this.#compile(this.#merge(rest, readKeywords(schema, this.#strict)), depth + 1));
    };
    const without = (name: keyof Keywords) =>
      Object.fromEntries(Object.entries(keywords).filter(([key]) => key !== name));
    if ($ref !== undefined) return along(this.#follow($ref), without("$ref"));
    if (allOf) {
      const add = (all: Keywords, part: unknown) => this.#merge(all, this.#inline(part, depth));
      return this.#compile(allOf.reduce(add, without("allOf")), depth + 1);
    }
    if (anyOf) return choice(preferring(anyOf, isPossible).map((option) => along(option, without("anyOf"))));
    if (oneOf) return choice(oneOf.map((option) => along(option, without("oneOf"))));
    const values = "const" in own ? [own.const] : own.enum;
    if (values) return choice(preferring(values, (value) => hasType(value, own)).map((value) => JSON.stringify(value)));
    return choice(typesOf(own).map((type) => this.#ofType(type, own, depth)));
  }

  #inline(schema: unknown, depth: number): Keywords {
    const { $ref, ...own } = readKeywords(schema, this.#strict);
    if ($ref === undefined || depth > MAX_DEPTH) return { ...own, ...($ref !== undefined && { $ref }) };
    return this.#merge(own, this.#inline(this.#follow($ref), depth + 1));
  }

  #merge(a: Keywords, b: Keywords): Keywords {
    return mergeKeywords(this.#rules.weigh(a), this.#rules.weigh(b), this.#strict);
  }

  #follow(pointer: string): unknown {
    const [start, ...path] = pointer.split("/").map((key) => unescape(key).replaceAll("~1", "/").replaceAll("~0", "~"));
    const child = (parent: unknown, key: string) =>
      typeof parent === "object" && parent && Object.hasOwn(parent, key) ? parent[key as keyof object] : undefined;
    const target = start === "#" ? path.reduce(child, this.#root) : undefined;
    if (target === undefined && this.#strict) throw new GrammarError('a "$ref" leads to nothing inside the schema');
    return target ?? true;
  }

  #ofType(type: JsonType, keywords: Keywords, depth: number): Expression {
    if (type === "object") return this.#object(keywords, depth);
    if (type === "array") return this.#array(keywords, depth);
    if (type === "string") return this.#string(keywords);
    const { minimum, maximum, exclusiveMinimum, exclusiveMaximum } = keywords;
    const bounded = (minimum ?? maximum ?? exclusiveMinimum ?? exclusiveMaximum) !== undefined;
    if (!bounded || type === "boolean" || type === "null") return this.#syntax(type);
    const bounds = { minimum, maximum, exclusiveMinimum, exclusiveMaximum };
    const decimals = type === "integer" ? 0 : BOUNDED_DECIMALS;
    return this.#rules.once(JSON.stringify([bounds, decimals]), () => numbersWithin(bounds, decimals));
  }

  #string({ format, pattern, minLength = 0, maxLength }: Keywords): Expression {
    if (maxLength !== undefined && maxLength < minLength) throw new GrammarError('"maxLength" is below "minLength"');
    const shape = KNOWN_PATTERNS.get(pattern) ?? STRING_FORMATS.get(format);
    const text = shape ? this.#rules.share(shape) : repeat(this.#syntax("character"), minLength, maxLength);
    return sequence('"', text, '"');
  }

  #array({ prefixItems = [], items = true, minItems = 0, maxItems }: Keywords, depth: number): Expression {
    const most = Math.min(maxItems ?? Infinity, items === false ? prefixItems.length : Infinity);
    if (most < minItems) throw new GrammarError('"minItems" is more than the array can hold');
    if (most === 0) return { text: "[]" };
    const listed = (prefixItems.length > 0 ? prefixItems : [items]).slice(0, most);
    const [first = "", ...others] = listed.map((item) => this.value(item, depth));
    const room = most - listed.length;
    const more = room > 0 ? sequence(this.#comma, this.value(items, depth)) : "";
    const tail = repeat(more, Math.max(0, minItems - listed.length), room === Infinity ? undefined : room);
    const all = sequence(
      this.#space,
      first,
      { sequence: others.flatMap((item) => [this.#comma, item]) },
      tail,
      this.#space,
    );
    return sequence("[", minItems > 0 || prefixItems.length > 0 ? all : optional(all), "]");
  }

  #object(keywords: Keywords, depth: number): Expression {
    const { required = [], additionalProperties, propertyNames } = keywords;
    const names = propertyNames?.enum;
    const properties = names
      ? Object.fromEntries(names.map((name) => [name, keywords.properties?.[name] ?? additionalProperties ?? true]))
      : keywords.properties;
    const member = (key: Expression | string, schema: unknown) =>
      this.#rules.share(sequence(key, ":", optional(" "), this.value(schema, depth)));
    const listed = new Map(Object.entries(properties ?? {}).filter(([, schema]) => schema !== false));
    for (const name of required) if (!listed.has(name)) listed.set(name, additionalProperties || true);
    if (listed.size === 0) {
      if (additionalProperties === false || (properties && !additionalProperties)) return { text: "{}" };
      const any = member(this.#string({}), additionalProperties ?? true);
      return sequence("{", optional(sequence(this.#space, any, repeat(sequence(this.#comma, any)), this.#space)), "}");
    }

    // Any member up to the first required one may open the object. Each is followed by the rest, in their order.
    const needed = new Set(required);
    let rest: Expression = { text: "" };
    let openings: Expression[] = [];
    for (const [name, schema] of [...listed].toReversed()) {
      const pair = member(JSON.stringify(name), schema);
      const opening = sequence(pair, rest);
      openings = needed.has(name) ? [opening] : [opening, ...openings];
      const next = sequence(this.#comma, pair);
      rest = this.#rules.share(sequence(needed.has(name) ? next : optional(next), rest));
    }
    const members = sequence(this.#space, choice(openings), this.#space);
    return sequence("{", needed.size > 0 ? members : optional(members), "}");
  }

  #syntax(name: keyof typeof JSON_SYNTAX): Expression {
    return this.#rules.share(JSON_SYNTAX[name]);
  }
}

/** Zod 3's schemas write "undefined" as an option that nothing fits. */
const isPossible = (schema: unknown) => !isDeepStrictEqual(schema, { not: {} });

function hasType(value: unknown, { type }: Keywords): boolean {
  const own = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
  return [type ?? own].flat().some((each) => each === own || (each === "integer" && Number.isInteger(value)));
}

/** All of them, where none is good: nothing fits such a schema. */
function preferring(items: unknown[], isGood: (item: unknown) => boolean): unknown[] {
  return items.some(isGood) ? items.filter(isGood) : items;
}

function typesOf({ type, properties, required, items, prefixItems }: Keywords): readonly JsonType[] {
  if (type) return [type].flat();
  if (properties || required) return ["object"];
  return items !== undefined || prefixItems ? ["array"] : JSON_TYPES.filter((each) => each !== "integer");
}
