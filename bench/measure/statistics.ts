import { cycle, range } from "../lists.ts";
import { Random } from "./random.ts";

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
export const mean = (values: number[]): number => sum(values) / values.length;

/** Interpolated between ranks. NaN of nothing. */
export function percentile(values: number[], percent: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const rank = ((sorted.length - 1) * percent) / 100;
  const [low = NaN, high = low] = sorted.slice(Math.floor(rank));
  return rank % 1 === 0 || low === high ? low : low * (1 - (rank % 1)) + high * (rank % 1);
}

const RESAMPLES = 1000;
const FEWEST_BLOCKS = 4;

/**
 * A 90% interval. It redraws whole blocks, since neighbouring keystrokes are alike, and hands `statistic` their
 * indices, so that two servers are always compared on the same requests.
 */
export function blockBootstrap(blocks: number, statistic: (drawn: number[]) => number): [number, number] | undefined {
  if (blocks < FEWEST_BLOCKS) return undefined;
  const random = new Random("bootstrap");
  const values = range(RESAMPLES)
    .map(() => statistic(range(blocks).map(() => random.between(0, blocks))))
    .filter((value) => !Number.isNaN(value));
  return [percentile(values, 5), percentile(values, 95)];
}

export interface SignTest {
  wins: number;
  losses: number;
  /** Two-sided and exact. */
  p: number;
}

export function signTest(scores: number[], baseline: number[]): SignTest {
  const differences = scores.map((score, index) => score - cycle(baseline, index));
  const wins = differences.filter((difference) => difference > 0).length;
  const losses = differences.filter((difference) => difference < 0).length;
  // In logarithms: 2 ** -n underflows at about a thousand pairs.
  let logChance = -(wins + losses) * Math.LN2;
  let tail = 0;
  for (const k of range(Math.min(wins, losses) + 1)) {
    tail += Math.exp(logChance);
    logChance += Math.log((wins + losses - k) / (k + 1));
  }
  return { wins, losses, p: Math.min(1, 2 * tail) };
}
