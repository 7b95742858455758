import fc from "fast-check";
import { expect, test } from "vitest";
import { decide, type Hold } from "../../scaler/policy.ts";

const TUNING = { utilization: 0.5, holdSeconds: 180, stepSeconds: 120, idleSeconds: 600 };
const minutes = (count: number, demand: number | undefined) => Array.from({ length: count }, () => demand);

/** The replicas after each look, a minute apart. */
function follow(demands: (number | undefined)[], { replicas = 1, min = 1, max = 8 } = {}): number[] {
  let holds: Hold[] | undefined;
  return demands.map((demand, minute) => {
    ({ replicas, holds } = decide({ nowSeconds: minute * 60, replicas, demand, min, max }, TUNING, holds));
    return replicas;
  });
}

test("scales up at once, as far as the maximum", () => {
  expect(follow([0.5, 0.51, 3, 100])).toEqual([1, 2, 6, 8]);
});

test("scales down after the hold, one worker at a time, and keeps the last", () => {
  expect(follow([2, ...minutes(8, 0)])).toEqual([4, 4, 4, 3, 3, 2, 2, 1, 1]);
  expect(follow(minutes(60, 0)).at(-1)).toBe(1);
});

test("starts the hold anew at each burst", () => {
  expect(follow([2, 0, 0, 2, 0, 0, 0])).toEqual([4, 4, 4, 4, 4, 4, 3]);
});

test("goes to zero, where it may, only after the idle time, and wakes for the least demand", () => {
  const replicas = follow([0.001, ...minutes(11, 0), 0.000_01], { min: 0 });
  expect(replicas).toEqual([...minutes(10, 1), 0, 0, 1]);
});

test("takes a newly met pool's workers to be needed", () => {
  expect(follow(minutes(4, 0), { replicas: 5 })).toEqual([5, 5, 5, 4]);
});

test("holds still while demand is unknown, and waits a whole hold after that", () => {
  expect(follow([2, ...minutes(20, undefined), 0, 0, 0])).toEqual([...minutes(23, 4), 3]);
  expect(follow(minutes(3, undefined), { replicas: 0, min: 0 })).toEqual([0, 0, 0]);
});

test("keeps to its bounds without waiting, even while demand is unknown", () => {
  expect(follow([undefined], { replicas: 1, min: 3 })).toEqual([3]);
  expect(follow([undefined], { replicas: 12, max: 8 })).toEqual([8]);
});

test("never has fewer workers than any demand within the hold needed, nor adds one that none needs", () => {
  const demands = fc.array(fc.option(fc.double({ min: 0, max: 6, noNaN: true }), { nil: undefined }), {
    size: "medium",
  });
  fc.assert(
    fc.property(demands, (all) => {
      const needs = all.map((demand = 0) => Math.min(8, Math.ceil(demand / TUNING.utilization)));
      follow(all, { replicas: 0, min: 0 }).forEach((replicas, minute, history) => {
        const before = history[minute - 1] ?? 0;
        expect(replicas).toBeGreaterThanOrEqual(
          Math.max(before - 1, ...needs.slice(Math.max(0, minute - 2), minute + 1)),
        );
        expect(replicas).toBeLessThanOrEqual(Math.max(before, needs[minute]));
      });
    }),
    { seed: 7 },
  );
});
