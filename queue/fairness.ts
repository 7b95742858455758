import { isKeystroke, type Job } from "./job.ts";
import { Tally } from "./tally.ts";

/**
 * An owner may take a place while it holds fewer than are free. One owner gets half of the places and two get a third
 * each, so there is room for a newcomer without anything being set aside for it.
 */
export function hasRoomFor(owner: string, held: Tally, places: number): boolean {
  return held.of(owner) < places - held.total;
}

/** A warm-up or a long generation ranks as a keystroke would whose owner had four times as many under way. */
const BACKGROUND_RANKS = 2;

/** Orders the jobs that wait: the more an owner has under way, the further back its next one starts. */
export class Priorities {
  readonly #keystrokes = new Tally();
  readonly #background = new Tally();

  /** Lower goes first, from 1. Steps are coarse, so that a team on one key is served in order of arrival. */
  take({ owner, task }: Job): { priority: number; release(): void } {
    const [underWay, first] = isKeystroke(task) ? [this.#keystrokes, 1] : [this.#background, 1 + BACKGROUND_RANKS];
    underWay.add(owner, 1);
    return { priority: first + Math.floor(Math.log2(underWay.of(owner))), release: () => underWay.add(owner, -1) };
  }
}
