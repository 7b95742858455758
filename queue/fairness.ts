import { isKeystroke, type Job } from "./job.ts";
import { Tally } from "./tally.ts";

/**
 * A lane or an owner may take a place while it holds fewer than are free. One gets half of the places and two get a third
 * each, so there is room for a newcomer without anything being set aside for it.
 */
export function hasRoomFor(taker: string, held: Tally, places: number): boolean {
  return held.of(taker) < places - held.total;
}

/** A warm-up or a long generation ranks as a keystroke would whose owner had four times as many under way. */
const BACKGROUND_RANKS = 2;

/** The priority of the last job that waits in each lane. */
export type Backlog = Record<string, number>;

export interface Rank {
  /** An owner has one lane for keystrokes and one for the rest, so that neither can lock out the other. */
  lane: string;
  /** Lower goes first, from 1. */
  priority: number;
  stopWaiting: () => void;
  release: () => void;
}

/**
 * Orders the jobs that wait: the more an owner has under way, the further back its next one starts. But none starts ahead
 * of one that waits in its own lane, which would otherwise starve for having come at a peak.
 */
export class Priorities {
  /** The other gateways', by their ids. */
  readonly elsewhere = new Map<string, Backlog>();
  readonly #underWay = new Tally();
  readonly #lastWaiting = new Map<string, Rank>();

  get backlog(): Backlog {
    return Object.fromEntries([...this.#lastWaiting].map(([lane, { priority }]) => [lane, priority]));
  }

  take({ owner, task }: Job): Rank {
    const first = isKeystroke(task) ? 1 : 1 + BACKGROUND_RANKS;
    const lane = `${first} ${owner}`;
    this.#underWay.add(lane, 1);
    const rank: Rank = {
      lane,
      priority: Math.max(
        first + Math.floor(Math.log2(this.#underWay.of(lane))),
        this.#lastWaiting.get(lane)?.priority ?? 0,
        ...Array.from(this.elsewhere.values(), (backlog) => backlog[lane] ?? 0),
      ),
      stopWaiting: () => {
        if (this.#lastWaiting.get(lane) === rank) this.#lastWaiting.delete(lane);
      },
      release: () => {
        rank.stopWaiting();
        this.#underWay.add(lane, -1);
      },
    };
    this.#lastWaiting.set(lane, rank);
    return rank;
  }
}
