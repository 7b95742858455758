import type { ChatCard } from "../chat/template.ts";
import type { Family } from "../families/family.ts";

/** `typed-last` moves the lines being typed to the end of the prompt; `plain` leaves the family's template as it is. */
export const LAYOUTS = ["typed-last", "plain"] as const;
export type Layout = (typeof LAYOUTS)[number];

/** What a worker announces: all that a gateway needs to write prompts for a model that it never loads. */
export interface ModelCard {
  /** Names the queue. Equal for two workers only if the same prompt means the same to both. */
  fingerprint: string;
  pool: string;
  name: string;
  /** Absent if the model cannot fill in. */
  family?: Family;
  /** Absent if it has no chat template that renders. */
  chat?: ChatCard;
  layout: Layout;
  /** False only while the benchmark weighs what still windows gain. */
  stillWindows: boolean;
  contextTokens: number;
  vocabularySize: number;
  slots: number;
  device: string;
  fileBytes: number;
}
