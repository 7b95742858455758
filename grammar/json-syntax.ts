import { z } from "zod";
import { gbnf } from "./gbnf.ts";
import { type Expression, sequence } from "./grammar.ts";

const USUAL_DAY = `[12][0-9]{3} "-" (
  ("0"[1-9] | "1"[0-2]) "-" ("0"[1-9] | "1"[0-9] | "2"[0-8]) |
  ("0"[13-9] | "1"[0-2]) "-" ("29" | "30") |
  ("0"[13578] | "1"[02]) "-31")`;
const LEAP_DAY = `("2000" | [12][0-9] ("0"[48] | [2468][048] | [13579][26])) "-02-29"`;
const DATE = `${USUAL_DAY} | ${LEAP_DAY}`;
const CLOCK = `([01][0-9] | "2"[0-3]) ":" [0-5][0-9]`;
const SECONDS = `${CLOCK} ":" [0-5][0-9] ("." [0-9]{1,6})?`;
const TIME = `${SECONDS} ("Z" | [+-] ${CLOCK})`;
const UUID = `[0-9a-f]{8} "-" [0-9a-f]{4} "-4" [0-9a-f]{3} "-" [89ab][0-9a-f]{3} "-" [0-9a-f]{12}`;
const EMAIL = `[a-zA-Z0-9_+-]+ ("." [a-zA-Z0-9_+-]+)* "@" ([a-z0-9]+ ("-" [a-z0-9]+)* ".")+ [a-z]{2,24}`;
const INTEGER = `("0" | "-"? [1-9][0-9]{0,14})`;

/** Bounded wherever a model could otherwise go on for ever without saying anything. */
export const JSON_SYNTAX = {
  space: gbnf(String.raw`(" " | "\n" [ \t]{0,24})?`),
  // An escape is never half of a pair, so each of these is one character.
  character: gbnf(
    String.raw`[^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" ([0-9a-cefA-CEF][0-9a-fA-F] | [dD][0-7]) [0-9a-fA-F]{2})`,
  ),
  integer: gbnf(INTEGER),
  number: gbnf(`"-"? ("0" | [1-9][0-9]{0,14}) ("." [0-9]{1,15})? ([eE] [+-]? [0-9]{1,2})?`),
  boolean: gbnf(`"true" | "false"`),
  null: gbnf(`"null"`),
};

/** Other formats are annotations, as the standard has it. */
export const STRING_FORMATS = new Map<string | undefined, Expression>([
  ["date", gbnf(DATE)],
  ["time", gbnf(TIME)],
  ["date-time", sequence(gbnf(DATE), "T", gbnf(TIME))],
  ["uuid", gbnf(UUID)],
]);

const patternOf = (type: z.ZodType): unknown => z.toJSONSchema(type).pattern;

/** Zod writes a pattern beside each of its formats. */
export const KNOWN_PATTERNS = new Map([
  [patternOf(z.iso.date()), gbnf(DATE)],
  [patternOf(z.iso.time()), gbnf(SECONDS)],
  [patternOf(z.iso.datetime()), gbnf(`(${DATE}) "T" ${SECONDS} "Z"`)],
  [patternOf(z.iso.datetime({ offset: true })), gbnf(`(${DATE}) "T" ${TIME}`)],
  [patternOf(z.uuid()), gbnf(UUID)],
  [patternOf(z.email()), gbnf(EMAIL)],
]);
