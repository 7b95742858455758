import type { ModelCard } from "../../queue/model-card.ts";
import type { Router } from "../routing/router.ts";

/** What model lists and plugins' probes say of a model. */
export type Listing = Pick<ModelCard, "name" | "pool" | "fingerprint" | "device" | "slots" | "fileBytes"> & {
  /** The name that selects it. */
  id: string;
  family: string;
  contextTokens?: number;
};

/**
 * Stands in until a worker has announced a model. A plugin that finds none would switch itself off, and never send the
 * request that wakes the pool. Like any unknown name, this one selects the default pool.
 */
const STAND_IN: Listing = {
  id: "midfill",
  name: "midfill",
  pool: "",
  fingerprint: "",
  family: "unknown",
  device: "unknown",
  slots: 0,
  fileBytes: 0,
};

export function listModels(router: Router): Listing[] {
  const listings = router.pools().map(({ card }) => toListing(card, router));
  return listings.length > 0 ? listings : [STAND_IN];
}

/** The model that would answer to `name`, whether or not a worker is up. */
export function findModel(router: Router, name?: string): Listing {
  const card = router.find(name)?.card;
  return card ? toListing(card, router) : STAND_IN;
}

function toListing(card: ModelCard, router: Router): Listing {
  // Of two pools with one model, the second can only be reached by the pool's name.
  const id = router.find(card.name)?.card.pool === card.pool ? card.name : card.pool;
  return { ...card, id, family: card.family?.name ?? "chat" };
}
