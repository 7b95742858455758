import { JOB_FORMAT } from "../job.ts";
import type { ModelCard } from "../model-card.ts";
import type { Link } from "./link.ts";

/** A hash by fingerprint. Its fields carry their own age, since Redis before 7.4 cannot expire them. */
const CARDS = `cards-${JOB_FORMAT}`;
const HOUR_MS = 3_600_000;
/** Long enough for a pool to stay at zero over a holiday. */
export const CARD_LIFETIME_MS = 14 * 24 * HOUR_MS;

interface SavedCard {
  card: ModelCard;
  savedAtMs: number;
}

/** The card outlives the worker, so that a gateway can list the models of a pool at zero. */
export async function saveCard(link: Link, card: ModelCard, savedAtMs = Date.now()): Promise<void> {
  const saved: SavedCard = { card, savedAtMs };
  await link.commands.hset(link.key(CARDS), card.fingerprint, JSON.stringify(saved)).catch(() => {});
}

/** Reads the cards, newest first, and deletes those that have expired. */
export async function sweepCards(link: Link): Promise<{ kept: ModelCard[]; expired: ModelCard[] }> {
  const saved = (await link.commands.hvals(link.key(CARDS))).map((json) => JSON.parse(json) as SavedCard);
  const kept: ModelCard[] = [];
  const expired: ModelCard[] = [];
  for (const { card, savedAtMs } of saved.sort((a, b) => b.savedAtMs - a.savedAtMs)) {
    (Date.now() - savedAtMs < CARD_LIFETIME_MS ? kept : expired).push(card);
  }
  for (const { fingerprint } of expired) await link.commands.hdel(link.key(CARDS), fingerprint);
  return { kept, expired };
}

/** It goes by the link's pulses, and so ends with the link. */
export function everyHour(link: Link, action: () => void): void {
  let lastMs = performance.now();
  link.on("pulse", () => {
    if (performance.now() - lastMs < HOUR_MS) return;
    lastMs = performance.now();
    action();
  });
}
