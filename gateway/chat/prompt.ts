import { randomBytes } from "node:crypto";
import { type ChatCard, type Conversation, render } from "../../chat/template.ts";
import type { Part, Prompt } from "../../queue/job.ts";
import { anyOf } from "../../text/patterns.ts";
import { invalidField } from "../http-error.ts";
import type { Chat } from "../inputs.ts";
import { suitTemplate } from "./messages.ts";

/** No template's filter changes it, and no client can know it. */
const SHIELD = `q${randomBytes(6).toString("hex")}`;

/**
 * A template makes one string of its own markers and the users' text. To tell them apart afterwards, every character of
 * that text with which a marker could start goes in with a shield behind it.
 */
export function formatChat({ conversation, begunAnswer }: Chat, card: ChatCard): Prompt {
  const starts = anyOf(card.markers.map((marker) => Array.from(marker)[0] ?? ""));
  const shield = (text: string) => text.replace(starts, `$&${SHIELD}`);
  const shielded = mapStrings(suitTemplate(conversation, card), shield) as Conversation;
  let rendered: string;
  try {
    rendered = render(card, shielded);
  } catch (error) {
    throw invalidField("messages", `the model's chat template refuses them: ${unshield((error as Error).message)}`);
  }
  const body = rendered.split(anyOf(card.markers)).flatMap((piece, index): Part[] => {
    if (index % 2 === 1) return [{ marker: piece }];
    return piece === "" ? [] : [{ text: unshield(piece) }];
  });
  return { header: [], files: [], body: begunAnswer ? [...body, { text: begunAnswer }] : body };
}

const unshield = (text: string) => text.replaceAll(SHIELD, "");

function mapStrings(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [change(key), mapStrings(item, change)]));
}
