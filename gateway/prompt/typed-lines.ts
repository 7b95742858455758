import { characterBoundary } from "../../text/cuts.ts";
import { lineStarts, stillCut } from "../../text/still-cut.ts";

/** More lines make a new line cheaper, and a jump dearer. */
const MAX_TYPED_LINES = 5;
/** How far up the anchor of the cut may be. */
const ANCHOR_CHARACTERS = 2_048;

/**
 * Where the typed text starts in `prefix`: at the cursor's line or a few above it, so that it mostly stays put when a
 * new line begins. It is at most `maxCharacters` from the cursor.
 */
export function startOfTypedText(prefix: string, maxCharacters: number, holdStill: boolean): number {
  const lineStart = prefix.lastIndexOf("\n") + 1;
  const half = Math.floor(maxCharacters / 2);
  const column = prefix.length - lineStart;
  // Within a very long line the cut moves in steps.
  if (column > half) return characterBoundary(prefix, lineStart + (Math.floor(column / half) - 1) * half);
  if (!holdStill) return lineStart;

  const starts = lineStarts(prefix, lineStart - ANCHOR_CHARACTERS, lineStart).map((at, line) => ({ at, offset: line }));
  return stillCut(prefix, starts, MAX_TYPED_LINES, lineStart - half) ?? lineStart;
}
