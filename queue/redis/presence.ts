import type { Link } from "./link.ts";
import type { Heartbeat } from "./protocol.ts";

/** Of this process's own pulses, which come back only while Redis works: its outages count against nobody. */
export const MAX_SILENT_PULSES = 6;

/** Watches other processes' heartbeats, and tells when one has died, frozen or lost Redis. */
export class Presence {
  readonly #peers = new Map<string, { outages?: number; silentPulses: number }>();
  readonly #onGone: (peer: string) => void;

  constructor(link: Link, onGone: (peer: string) => void) {
    this.#onGone = onGone;
    link.on("pulse", () => {
      for (const [id, peer] of this.#peers) if (++peer.silentPulses > MAX_SILENT_PULSES) this.drop(id);
    });
  }

  hear(peer: string, { outages }: Heartbeat): void {
    if ((this.#peers.get(peer)?.outages ?? outages) !== outages) this.drop(peer);
    this.#peers.set(peer, { outages, silentPulses: 0 });
  }

  /** Starts to count the silence of a process that may never have been heard. */
  expect(peer: string): void {
    if (!this.#peers.has(peer)) this.#peers.set(peer, { silentPulses: 0 });
  }

  /** Tells of nobody's going. */
  forgetAll(): void {
    this.#peers.clear();
  }

  drop(peer: string): void {
    if (this.#peers.delete(peer)) this.#onGone(peer);
  }
}
