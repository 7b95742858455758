import { choice, type Expression, GrammarError, repeat, sequence } from "./grammar.ts";

export interface Bounds {
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
}

/** With more digits, a number would not survive being read as a double. */
const LARGEST = 10 ** 15 - 1;
const ZERO = 0x30;

const digit = (first: number, last: number): Expression => ({ set: [[ZERO + first, ZERO + last]] });

/** The numbers within `bounds` that have at most `mostDecimals` digits after the point. */
export function numbersWithin(bounds: Bounds, mostDecimals: number): Expression {
  const { minimum = -Infinity, maximum = Infinity, exclusiveMinimum = -Infinity, exclusiveMaximum = Infinity } = bounds;
  const options = Array.from({ length: mostDecimals + 1 }, (_, decimals) => {
    const scale = 10 ** decimals;
    const near = (bound: number) => Math.max(-LARGEST, Math.min(LARGEST, Math.round(bound * scale)));
    const fits = (value: number) =>
      value >= minimum && value <= maximum && value > exclusiveMinimum && value < exclusiveMaximum;
    let first = near(Math.max(minimum, exclusiveMinimum));
    let last = near(Math.min(maximum, exclusiveMaximum));
    if (!fits(first / scale)) first++;
    if (!fits(last / scale)) last--;
    const negative = magnitudes(Math.max(1, -last), -first, decimals).map((digits) => sequence("-", digits));
    return [...negative, ...magnitudes(Math.max(0, first), last, decimals)];
  }).flat();
  if (options.length === 0)
    throw new GrammarError(`no number with up to ${mostDecimals} decimals is within the bounds`);
  return choice(options);
}

/** One option for each count of digits. */
function magnitudes(first: number, last: number, decimals: number): Expression[] {
  if (first > last) return [];
  const low = String(first).padStart(decimals + 1, "0");
  const high = String(Math.min(last, 10 ** low.length - 1)).padStart(low.length, "0");
  return [between(low, high, decimals), ...magnitudes(10 ** low.length, last, decimals)];
}

/** The strings of digits from `low` to `high`, which are equally long, with a point ahead of the last `decimals`. */
function between(low: string, high: string, decimals: number): Expression {
  const { length } = low;
  const point = (left: number) => (left > 0 && left === decimals ? "." : "");
  const digits = (count: number) => repeat(digit(0, 9), count, count);
  if (/^0*$/.test(low) && /^9*$/.test(high)) {
    return decimals > 0 && length > decimals
      ? sequence(digits(length - decimals), ".", digits(decimals))
      : digits(length);
  }
  const [first, last] = [Number(low[0]), Number(high[0])];
  const [zeros, nines] = ["0".repeat(length - 1), "9".repeat(length - 1)];
  const starting = (from: number, to: number, restLow: string, restHigh: string) =>
    sequence(digit(from, to), point(length - 1), between(restLow, restHigh, decimals));
  if (first === last) return starting(first, first, low.slice(1), high.slice(1));
  return choice([
    starting(first, first, low.slice(1), nines),
    ...(last - first > 1 ? [starting(first + 1, last - 1, zeros, nines)] : []),
    starting(last, last, zeros, high.slice(1)),
  ]);
}
