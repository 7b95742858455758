import fc from "fast-check";
import { expect, test } from "vitest";
import { findAnchor, lineStarts, stillCut } from "../../text/still-cut.ts";
import { code } from "../worker/code.ts";

const byLine = (starts) => starts.map((at, line) => ({ at, offset: line }));

test("an anchor is a line start within its range, or absent if there is none", () => {
  expect(findAnchor("ab\ncd\nef", 3, 3)).toBe(3);
  expect(findAnchor("ab\ncd\nef", 4, 8)).toBe(6);
  expect(findAnchor("ab\ncd\nef", 4, 5)).toBeUndefined();
});

test("an anchor seldom moves while its range slides", () => {
  const file = code(400);
  const anchors = Array.from({ length: 200 }, (_, step) => findAnchor(file, step * 20, step * 20 + 800));
  expect(new Set(anchors).size).toBeLessThan(25);
});

test("an anchor is the same wherever the editor's window starts", () => {
  const file = code(400);
  expect(findAnchor(file.slice(1234), 2000 - 1234, 3000 - 1234)).toBe(findAnchor(file, 2000, 3000) - 1234);
});

test("a still cut is one of the last step's line starts, and never ahead of the earliest", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b", "🎉", "\n"), maxLength: 200, size: "max" });
  const property = fc.property(text, fc.integer({ min: 1, max: 9 }), fc.nat(200), (whole, step, earliest) => {
    const starts = lineStarts(whole, 0, whole.length);
    const allowed = starts.slice(-step).filter((at) => at >= earliest);
    expect(allowed.length > 0 ? allowed : [undefined]).toContain(stillCut(whole, byLine(starts), step, earliest));
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});

test("a still cut moves little more than once a step while its lines slide along", () => {
  const file = code(1100);
  const starts = lineStarts(file, 0, file.length);
  const cuts = Array.from({ length: 1000 }, (_, line) => stillCut(file, byLine(starts.slice(line, line + 100)), 5, 0));
  const moves = cuts.filter((cut, line) => line > 0 && cut !== cuts[line - 1]).length;
  // Once a step would be 200, and the best hash of each five lines 333.
  expect(moves).toBeLessThan(240);
});
