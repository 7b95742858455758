import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { compare, tune } from "../../../bench/scaling/compare.ts";
import { replay } from "../../../bench/scaling/replay.ts";
import { fixedFleet } from "../../../bench/scaling/rules.ts";
import { dayOf, halvesOf, readTrace } from "../../../bench/scaling/trace.ts";
import { DEFAULT_TUNING } from "../../../scaler/policy.ts";
import { REPOSITORY } from "../../support/cache.ts";

describe("the replay", () => {
  const request = (atSeconds: number) => ({ atSeconds, promptTokens: 16_000, outputTokens: 1 });

  test("counts what can be worked out by hand", () => {
    // Each prompt takes 0.8 s, so the third and later ones are over a second late. Two get a slot as the first two end.
    const burst = Array.from({ length: 12 }, () => request(0));
    const outcome = replay([...burst, request(60)], fixedFleet(1));
    expect(outcome).toEqual({ requests: 13, late: 10, shed: 2, gpuMinutes: expect.closeTo(1) });
  });

  test("pays for a worker while it starts, and gives it no work", () => {
    const outcome = replay([request(130), request(140)], { initial: 0, replicasAfter: () => 1 });
    expect(outcome).toEqual({ requests: 2, late: 1, shed: 1, gpuMinutes: expect.closeTo(125 / 60) });
  });
});

describe("on Azure's trace", () => {
  const [first, second] = halvesOf(readTrace(join(REPOSITORY, "../shared/data")));
  const tuned = tune(first);

  test("the first half chooses the defaults", () => {
    expect(tuned.demand).toEqual(DEFAULT_TUNING);
  });

  test("in the second half, demand beats queue length, and a fixed fleet beats both", () => {
    const { demand, queue, asPrompt } = compare(second, tuned.queue);
    expect(demand.late).toBeLessThan(queue.late);
    expect(demand.gpuMinutes).toBeLessThan(queue.gpuMinutes);
    expect(asPrompt.gpuMinutes).toBeLessThan(demand.gpuMinutes);
  });

  test("over a day, demand beats queue length and a fixed fleet", () => {
    const { demand, queue, asCheap, asPrompt } = compare(dayOf(second), tuned.queue);
    expect(demand.late).toBeLessThan(Math.min(queue.late, asCheap.late) / 2);
    expect(demand.gpuMinutes).toBeLessThan(0.75 * Math.min(queue.gpuMinutes, asPrompt.gpuMinutes));
  });
});
