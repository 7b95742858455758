import { hash } from "node:crypto";
import { findAnchor } from "../../text/still-cut.ts";
import type { Inputs } from "../inputs.ts";

/** Less text than this is too often the same in unrelated files. */
const PASSAGE_CHARACTERS = 160;
const NEAR_CHARACTERS = 1_000;
const FAR_CHARACTERS = 3_000;
const MARK_CHARACTERS = 16;

/**
 * Hashes by which an editor is recognised, the one that says most about its cache first. Each outlasts edits that change
 * the others, and one is enough. `salt` keeps owners and models apart, as the caches are.
 */
export function marksOf(prompt: Inputs["prompt"], salt: string): string[] {
  const passages = passagesOf(prompt);
  return (passages.length > 0 ? passages : [""]).map((passage) =>
    hash("sha256", salt + passage.slice(0, NEAR_CHARACTERS), "base64url").slice(0, MARK_CHARACTERS),
  );
}

function passagesOf(prompt: Inputs["prompt"]): string[] {
  if (prompt.kind === "continuation") return prompt.pieces.slice(0, 1).flatMap((piece) => aroundStart(String(piece)));
  // A whole team's chats may share their system message.
  if (prompt.kind === "chat") return [prompt.conversation.messages.find(({ role }) => role === "user")?.content ?? ""];
  // A cache starts with the files, and a warm-up has nothing else. When a ring drops its first, the second leads.
  return [...prompt.files.slice(0, 2).map(({ text }) => text), ...above(prompt.prefix), ...below(prompt.suffix)];
}

/** Passages that are picked by their content, and so stay the same while the editor's window slides. */
function above(prefix: string): string[] {
  const lineStart = prefix.lastIndexOf("\n") + 1;
  const between = (farthest: number, nearest: number) => {
    const end = findAnchor(prefix, Math.max(PASSAGE_CHARACTERS, lineStart - farthest), lineStart - nearest);
    return end === undefined ? [] : [prefix.slice(end - PASSAGE_CHARACTERS, end)];
  };
  return [...between(NEAR_CHARACTERS, 0), ...between(FAR_CHARACTERS, NEAR_CHARACTERS)];
}

/** Typing leaves the lines below the cursor as they are. */
function below(suffix: string): string[] {
  return opening(suffix.slice(suffix.indexOf("\n") + 1).trimStart());
}

const aroundStart = (text: string) => [...opening(text), ...above(text)];
const opening = (text: string) => (text.length < PASSAGE_CHARACTERS ? [] : [text.slice(0, PASSAGE_CHARACTERS)]);
