import fc from "fast-check";
import { expect, test } from "vitest";
import { parseGbnf } from "../../grammar/gbnf.ts";
import { GrammarError } from "../../grammar/grammar.ts";
import { HORIZON } from "../../grammar/matcher.ts";
import { awaitTrigger } from "../../grammar/trigger.ts";
import { after, matches, startOf, wander } from "./walk.ts";

const runs = (longest: number) => Array.from({ length: longest + 1 }, (_, length) => "a".repeat(length));

const SUMS = `
# A comment, and a rule that goes on over several lines.
root ::= term (
  [+-] term   # inside brackets
)*
term ::= [0-9]{1,3} |
  "(" root ")" | "π" | "\\U0001F600"
`;

test.each([
  ["1+(22-π)", true],
  ["😀", true],
  ["1234", false],
  ["(1", false],
  ["", false],
])("sums: %j is %s, however the file's lines end", (text, expected) => {
  for (const source of [SUMS, `\ufeff${SUMS.replaceAll("\n", "\r\n")}`]) {
    expect(matches(parseGbnf(source), text)).toBe(expected);
  }
});

test.each([
  ['start ::= "a"', /"root" is not defined/],
  ["root ::= other", /"other" is not defined/],
  ['root ::= "a"?  root "b"', /"root" starts with itself/],
  ['root ::= "a"\nb ::= ("x"', /closing bracket \(line 2, column 11\)/],
  ['root ::= "a', /closing mark/],
  ["root ::= [z-a]", /wrong way round/],
  ['root ::= "a"{3,2}', /wrong way round/],
  ["root ::= <think>", /not supported/],
  [`root ::= ${"(".repeat(50_000)}`, /nested more than 64/],
  [`root ::= "a"${"?".repeat(50_000)}`, /nested more than 64/],
  [
    `root ::= r0\n${Array.from({ length: 4_000 }, (_, n) => `r${n} ::= r${n + 1}\n`).join("")}r4000 ::= "a"`,
    /too deeply/,
  ],
])("a faulty grammar is refused with its cause: %#", (source, cause) => {
  expect(() => parseGbnf(source)).toThrow(cause);
});

test("an ambiguous grammar is given up on", () => {
  const grammar = parseGbnf('root ::= "a" root "b" | "a" root "c" | "x"');
  expect(() => after(startOf(grammar), "a".repeat(40))).toThrow(/too many ways/);
});

test("a set may list its characters in any order, and more than once", () => {
  const grammar = parseGbnf("root ::= [x-zéa-dbπ0]");
  expect(
    Array.from("/0acdewxzèéπρ")
      .filter((character) => matches(grammar, character))
      .join(""),
  ).toBe("0acdxzéπ");
});

test("states that share an outline read the same short texts", () => {
  const start = startOf(parseGbnf('root ::= ("a"{40,120} "."){1,30}'));
  const readings = new Map();
  for (const text of ["", `${"a".repeat(40)}.`.repeat(29)].flatMap((done) => runs(120).map((run) => done + run))) {
    const state = after(start, text);
    if (!state.outline) continue;
    const reading = runs(HORIZON - 1).flatMap((run) => [`${run}a`, `${run}.`].map((next) => !after(state, next)));
    expect(reading).toEqual(readings.get(state.outline) ?? reading);
    readings.set(state.outline, reading);
  }
  expect(readings.size).toBeGreaterThan(HORIZON);
  expect(after(start, "a".repeat(50)).outline).toBe(after(start, "a".repeat(90)).outline);
});

const { pattern } = fc.letrec((tie) => ({
  pattern: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(['"a"', "a"], ['"é"', "é"], ["[ab]", "[ab]"], ["[^a]", "[^a]"], [".", "[^]"], ['""', ""]),
    fc.tuple(tie("pattern"), tie("pattern")).map(([a, b]) => [`${a[0]} ${b[0]}`, a[1] + b[1]]),
    fc.tuple(tie("pattern"), tie("pattern")).map(([a, b]) => [`(${a[0]} | ${b[0]})`, `(${a[1]}|${b[1]})`]),
    fc
      .tuple(tie("pattern"), fc.constantFrom("*", "+", "?", "{2}", "{1,2}", "{2,}"))
      .map(([a, times]) => [`(${a[0]})${times}`, `(${a[1]})${times}`]),
  ),
}));

test("a grammar accepts what the same regular expression does, and writes only whole characters", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b", "é", "😀"), maxLength: 5 });
  const property = fc.property(
    pattern,
    text,
    fc.array(fc.nat(), { maxLength: 6 }),
    ([source, same], sample, choices) => {
      const grammar = parseGbnf(`root ::= ${source}`);
      const expression = new RegExp(`^(${same})$`, "u");
      expect(matches(grammar, sample)).toBe(expression.test(sample));
      const written = wander(grammar, choices);
      fc.pre(written !== undefined);
      expect(written).toMatch(expression);
    },
  );
  fc.assert(property, { seed: 8, numRuns: 300 });
});

test("any text is either read or refused with a reason", () => {
  const unit = fc.constantFrom(...'"[]()|*{}1,\\^-a \n#.'.split(""), "root", "::=");
  const outcome = (source) => {
    try {
      return typeof startOf(parseGbnf(`root ::= ${source}`)).accepts;
    } catch (error) {
      return error instanceof GrammarError ? "refused" : error;
    }
  };
  const property = fc.property(fc.string({ unit }), (source) => {
    expect(["boolean", "refused"]).toContain(outcome(source));
  });
  fc.assert(property, { seed: 8, numRuns: 2_000 });
});

test("a grammar starts only at its trigger", () => {
  const digits = () => startOf(parseGbnf("root ::= [0-9]+"));
  const anywhere = awaitTrigger({ strings: ["<call>"], atStart: false }, digits());
  expect(after(anywhere, "free <cal text")?.accepts).toBe(true);
  expect(after(anywhere, "free <<call>")?.accepts).toBe(false);
  expect(after(anywhere, "free <<call>12")?.accepts).toBe(true);
  expect(after(anywhere, "free <call>x")).toBeUndefined();
  const atStart = awaitTrigger({ strings: ["<call>"], atStart: true }, digits());
  expect(after(atStart, "\n <call>x")).toBeUndefined();
  expect(after(atStart, "free <call>x")?.accepts).toBe(true);
});
