import { LRUCache } from "lru-cache";
import type { Member } from "./roster.ts";

/** As long as a worker keeps a cache. */
export const MARK_LIFETIME = { ttl: 10 * 60_000, updateAgeOnGet: true } as const;
const MAX_MARKS = 100_000;

export interface Placement {
  worker: string;
  marks: string[];
  /** None of the marks was known. */
  newcomer: boolean;
}

/**
 * Which worker holds each editor's cache. Hashing would leave a small team unevenly spread, and would send an editor
 * back to a worker that it has been moved from. So this is a table, and gateways tell each other what they add to it.
 */
export class Affinity {
  readonly #workerOf = new LRUCache<string, string>({ ...MARK_LIFETIME, max: MAX_MARKS });
  /** Workers, from the one that has waited longest for a newcomer. */
  readonly #rotation = new Set<string>();
  readonly #announce: (placement: Placement) => void;

  constructor(announce: (placement: Placement) => void) {
    this.#announce = announce;
  }

  /** The worker of the first mark that is known, else the least busy one, else each in turn. */
  choose(marks: string[], workers: Member[]): Member | undefined {
    const [warm] = marks.flatMap((mark) => {
      const holder = this.#workerOf.get(mark);
      return workers.filter(({ id }) => id === holder);
    });
    const worker = warm ?? this.#forNewcomer(workers);
    if (worker) this.move({ worker: worker.id, marks, newcomer: !warm });
    return worker;
  }

  move(placement: Placement): void {
    const { worker, marks, newcomer } = placement;
    if (!newcomer && marks.every((mark) => this.#workerOf.get(mark) === worker)) return;
    this.learn(placement);
    this.#announce(placement);
  }

  /** A gateway hears its own placements too, so all apply them in Redis's order and agree. */
  learn({ worker, marks, newcomer }: Placement): void {
    for (const mark of marks) this.#workerOf.set(mark, worker);
    if (!newcomer) return;
    this.#rotation.delete(worker);
    this.#rotation.add(worker);
  }

  /** Its marks stay, for it may come back with its caches. */
  forget(worker: string): void {
    this.#rotation.delete(worker);
  }

  #forNewcomer(workers: Member[]): Member | undefined {
    const rotation = [...this.#rotation];
    // A job or two come and go between heartbeats, so only whole batches tell workers apart.
    const batches = ({ jobs, card }: Member) => Math.floor(jobs / card.slots);
    return workers.toSorted((a, b) => batches(a) - batches(b) || rotation.indexOf(a.id) - rotation.indexOf(b.id))[0];
  }
}
