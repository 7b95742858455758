import { expect, test } from "vitest";
import type { Second, Tallied } from "../../gateway/metrics/activity.ts";
import { describeHistory } from "../../gateway/web/describe-fleet.ts";

const NOW_MS = 1_000_005_000;
const NOTHING = { medianMs: null, p90Ms: null, warmShare: null, acceptedShare: null };

function second(secondsAgo: number, counts: Partial<Tallied>, pool = "default"): Second {
  const tallied = { keystrokes: 0, warm: 0, suggested: 0, accepted: 0, latenciesMs: [], ...counts } as Tallied;
  return { endedAtMs: NOW_MS - 1000 * secondsAgo, seconds: 1, pools: new Map([[pool, tallied]]) };
}

test("a period sums its seconds, and the whole weighs each keystroke alike", () => {
  const history = [
    second(12, { keystrokes: 1, warm: 0, suggested: 1, latenciesMs: [900] }),
    second(2, { keystrokes: 2, warm: 2, suggested: 2, latenciesMs: [100, 9] }),
    second(1, { keystrokes: 2, warm: 1, suggested: 2, accepted: 1, latenciesMs: [20, 30] }),
  ];
  const { periods, overall } = describeHistory(history, "default", NOW_MS);
  expect(periods.slice(-3)).toEqual([
    NOTHING,
    { medianMs: 900, p90Ms: 900, warmShare: 0, acceptedShare: 0 },
    { medianMs: 20, p90Ms: 100, warmShare: 0.75, acceptedShare: 0.25 },
  ]);
  expect(overall).toEqual({ medianMs: 30, p90Ms: 900, warmShare: 0.6, acceptedShare: 0.2 });
});

test("other pools, and seconds from before the plot, count for nothing", () => {
  const counts = { keystrokes: 1, suggested: 1, latenciesMs: [5] };
  expect(describeHistory([second(299, counts), second(1, counts, "chat")], "default", NOW_MS).overall).toEqual(NOTHING);
});

test("acceptances of earlier suggestions do not lift a period above the whole", () => {
  const { periods } = describeHistory([second(1, { suggested: 1, accepted: 3 })], "default", NOW_MS);
  expect(periods.at(-1)?.acceptedShare).toBe(1);
});
