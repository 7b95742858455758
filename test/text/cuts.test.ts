import fc from "fast-check";
import { expect, test } from "vitest";
import { startOfTypedText } from "../../gateway/prompt/typed-lines.ts";
import { firstCharacters, lastCharacters } from "../../text/cuts.ts";
import { code, codeLines } from "../worker/code.ts";

const runs = { seed: 7, numRuns: 500 };
const text = fc.string({ unit: fc.constantFrom("a", "é", "🎉", "🎉", "\n"), maxLength: 80, size: "max" });

test("a cut by length never splits a character, and misses by one at most", () => {
  const property = fc.property(text, fc.nat(100), (whole, count) => {
    const [first, last] = [firstCharacters(whole, count), lastCharacters(whole, count)];
    expect(whole.startsWith(first) && whole.endsWith(last)).toBe(true);
    for (const part of [first, last]) {
      expect(part.isWellFormed()).toBe(true);
      expect(Math.abs(part.length - Math.min(count, whole.length))).toBeLessThanOrEqual(1);
    }
  });
  fc.assert(property, runs);
});

test("the typed text starts between characters, and near the cursor", () => {
  const property = fc.property(text, fc.integer({ min: 4, max: 40 }), (prefix, most) => {
    const typed = prefix.slice(startOfTypedText(prefix, most, true));
    expect(typed.isWellFormed()).toBe(true);
    expect(typed.length).toBeLessThanOrEqual(most);
  });
  fc.assert(property, runs);
});

test("the start of the typed text stays put along a line, and over most line breaks", () => {
  const prefixes = codeLines(200).map((_, lines) => code(lines + 1));
  const starts = prefixes.map((prefix) => startOfTypedText(prefix, 1024, true));
  expect(prefixes.map((prefix) => startOfTypedText(`${prefix}  let a = f(`, 1024, true))).toEqual(starts);
  expect(new Set(starts).size).toBeLessThan(100);
});
