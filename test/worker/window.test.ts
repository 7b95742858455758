import fc from "fast-check";
import { expect, test } from "vitest";
import { keepEnd, keepStart } from "../../worker/prompt/window.ts";
import { loadTokenizer } from "../support/engine.ts";
import { code } from "./code.ts";

const { vocabulary } = await loadTokenizer({});
const countTokens = (text: string) => vocabulary.tokenize(text).length;
const text = fc.string({ unit: fc.constantFrom(" return", "x", "é", "🎉", ";\n"), maxLength: 150, size: "max" });
const runs = { seed: 11, numRuns: 300 };
/** A cut moves to the edge of a character, which is up to four tokens. */
const ONE_CHARACTER = 4;

test("the code above the cursor keeps at least its budget, in whole characters", () => {
  const property = fc.property(text, (above) => {
    const kept = keepEnd(above, 40, 60, vocabulary);
    expect(above.endsWith(kept) && kept.isWellFormed()).toBe(true);
    expect(countTokens(kept)).toBeGreaterThanOrEqual(Math.min(40, countTokens(above)));
    expect(countTokens(kept)).toBeLessThanOrEqual(60 + 2 * ONE_CHARACTER);
  });
  fc.assert(property, runs);
});

test("the code below the cursor fills its budget, in whole characters", () => {
  const property = fc.property(text, (below) => {
    const kept = keepStart(below, 40, vocabulary);
    expect(below.startsWith(kept) && kept.isWellFormed()).toBe(true);
    expect(Math.abs(countTokens(kept) - Math.min(40, countTokens(below)))).toBeLessThanOrEqual(ONE_CHARACTER);
  });
  fc.assert(property, runs);
});

test("the window starts at a line that seldom changes while the editor's own window slides", () => {
  const firstLines = Array.from({ length: 100 }, (_, step) => {
    const sent = code(256 + step).slice(code(step).length);
    return keepEnd(sent, 768, 1152, vocabulary).split("\n")[0];
  });
  expect(firstLines.filter((line) => !line?.startsWith("v0_"))).toEqual([]);
  expect(new Set(firstLines).size).toBeLessThan(20);
});
