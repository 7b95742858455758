import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { ContextFile } from "../../gateway/inputs.ts";
import { parseAliases } from "../../gateway/routing/aliases.ts";
import { marksOf } from "../../gateway/routing/marks.ts";
import { Router } from "../../gateway/routing/router.ts";
import { CARD } from "../queue/puppet.ts";
import { REPOSITORY } from "../support/cache.ts";

describe("the router", () => {
  function routerOf(aliases: string, workers: Record<string, number>) {
    const models = Object.entries(workers).map(([fingerprint, count]) => ({
      card: { ...CARD, fingerprint, pool: fingerprint.replace(/\d$/, ""), name: `${fingerprint} model` },
      workers: count,
    }));
    return new Router({ connected: true, models: () => models }, "default", parseAliases(aliases));
  }
  const sides = (router: Router) =>
    Array.from({ length: 1000 }, (_, editor) => router.route("any", `${editor}`).fingerprint);
  const count = (all: string[], side: string) => all.filter((one) => one === side).length;

  test.for([
    ["small", "small"],
    ["small model", "small"],
    ["coder:1b", "small"],
    ["google/gemini-2.5-flash", "default"],
    [undefined, "default"],
  ])("sends the name %s to the pool %s", ([name, pool]) => {
    expect(routerOf("coder:1b = small", { default: 1, small: 1 }).route(name).pool).toBe(pool);
  });

  test("does not answer for a pool without workers from another", () => {
    const router = routerOf("new=unseen", { default: 1, small: 0 });
    expect(() => router.route("small")).toThrow('No worker is serving the pool "small"');
    expect(() => router.route("new")).toThrow('No worker is serving the pool "unseen"');
  });

  test("splits editors by weight, and takes none back from a side that grows", () => {
    const before = sides(routerOf("default=main:90,trial:10", { main: 1, trial: 1 }));
    const after = sides(routerOf("default=main:50,trial:50", { trial: 7, main: 1 }));
    expect(Math.abs(count(before, "trial") - 100)).toBeLessThan(30);
    expect(Math.abs(count(after, "trial") - 500)).toBeLessThan(50);
    expect(after.filter((side, editor) => side === "main" && before[editor] === "trial")).toEqual([]);
  });

  test("gives a split's editors to the other side while theirs has no worker", () => {
    expect(count(sides(routerOf("default=main:50,trial:50", { main: 1, trial: 0 })), "main")).toBe(1000);
  });

  test("shares editors by workers between the two models of a pool that is changing", () => {
    expect(Math.abs(count(sides(routerOf("", { default1: 3, default2: 1 })), "default2") - 250)).toBeLessThan(50);
  });

  test.for(["fast", "=small", "a=b:x", "a=b:0", "a=b,", "a=b c=d", "a=b;a=c"])("refuses the aliases %s", (text) => {
    expect(() => parseAliases(text)).toThrow(/neither|no pool|twice/);
  });
});

describe("an editor's marks", () => {
  const linesOf = (path: string) => readFileSync(join(REPOSITORY, path), "utf8").split(/(?<=\n)/);
  const lines = linesOf("LICENSE");
  const marks = (prefix: string, suffix = "", files: ContextFile[] = [], salt = "ada") =>
    marksOf({ kind: "fill-in", prefix, suffix, files }, salt);
  const overlap = (a: string[], b: string[]) => a.some((mark) => b.includes(mark));

  test.for([
    { above: 20, below: 20 },
    { above: 100, below: 0 },
  ])("follow a window of $above lines above and $below below as lines are typed", ({ above, below }) => {
    const suffix = linesOf("package.json").slice(0, below).join("");
    const at = (line: number, typed: string) =>
      marks(lines.slice(Math.max(0, line - above), line).join("") + typed, suffix);
    const moves = lines.slice(40).filter((text, index) => !overlap(at(40 + index, text.trimEnd()), at(41 + index, "")));
    expect(moves.length).toBeLessThanOrEqual(2);
  });

  test("lead from a warm-up to the keystrokes, also when the ring has dropped its oldest file", () => {
    const ring = ["a", "b", "c", "d"].map((text) => ({ path: "tmp", text }));
    const keystroke = marks(lines.join(""), "", ring.slice(0, 3));
    expect(marks("", "", ring.slice(0, 3))[0]).toBe(keystroke[0]);
    expect(keystroke).toContain(marks("", "", ring.slice(1))[0]);
  });

  test("differ between files, and between owners", () => {
    const own = marks(lines.join(""));
    expect(overlap(own, marks(linesOf("package.json").join("")))).toBe(false);
    expect(overlap(own, marks(lines.join(""), "", [], "bob"))).toBe(false);
  });
});
