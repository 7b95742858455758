import { sharedLength } from "../slots/cached-tokens.ts";
import type { Generation } from "./generation.ts";

/** The two would ask the engine the very same thing next, so one pass serves both. */
export function areTwins(a: Generation, b: Generation): boolean {
  return (
    a.spec.kind === b.spec.kind &&
    a.spec.prompt.lead === b.spec.prompt.lead &&
    a.spec.prompt.tokens.length === b.spec.prompt.tokens.length &&
    a.tokens.length === b.tokens.length &&
    sharedLength(a.tokens, b.tokens) === a.tokens.length
  );
}

/** `newer` comes from the same editor, some typed or deleted characters later. */
export function supersedes(newer: Generation, older: Generation): boolean {
  const [after, before] = [newer.spec.prompt.lead, older.spec.prompt.lead];
  if (after === undefined || before === undefined || newer.spec.warmUp) return false;
  return (
    newer.spec.owner === older.spec.owner &&
    newer.spec.prompt.place === older.spec.prompt.place &&
    newer.arrival > older.arrival &&
    after !== before &&
    (after.startsWith(before) || before.startsWith(after))
  );
}
