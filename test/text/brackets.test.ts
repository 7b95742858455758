import { expect, test } from "vitest";
import { Brackets, findAutoClosed } from "../../text/brackets.ts";

test.each([
  ["f(a[0], {b: [", ")}]"],
  ['f("(", "a\\"', ')"'],
  ["f(rb'(", ")'"],
  ["f(it's [", ")]"],
  ["fn f<'a>(x: &'a [", ")]"],
  ["// '90s\nf(", ")"],
  ["f(`a\n(", ")`"],
  ["a) + f(", ")"],
])("%j still owes %j", (code, owed) => {
  expect(new Brackets(code).owed.join("")).toBe(owed);
});

test.each([
  ["f(", ");", { closers: ")", depth: 1, innermost: true }],
  ['f(["', '"])', { closers: '"])', depth: 3, innermost: true }],
  ["f([", ")", { closers: ")", depth: 1, innermost: false }],
  ["  g(", "))", { closers: ")", depth: 1, innermost: true }],
  ["f(", "a)", undefined],
  ["f(", "]", undefined],
  ["f(a)", ")", undefined],
  ['"""', '"""', undefined],
])("between %j and %j, what is auto-closed is %j", (lineStart, lineEnd, closed) => {
  expect(findAutoClosed(lineStart, lineEnd)).toEqual(closed);
});
