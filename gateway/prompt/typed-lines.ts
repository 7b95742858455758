import { characterBoundary, stillCut } from "../../text/cuts.ts";

/** More lines make a new line cheaper, and a jump dearer. */
const MAX_TYPED_LINES = 5;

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

  let earliest = lineStart;
  for (let lines = 1; lines < MAX_TYPED_LINES && earliest > 1; lines++)
    earliest = prefix.lastIndexOf("\n", earliest - 2) + 1;
  return stillCut(prefix, Math.max(earliest, lineStart - half), lineStart) ?? lineStart;
}
