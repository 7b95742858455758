import { type Cursor, windowAt } from "./cursor.ts";

export interface Keystroke extends Cursor {
  /** What the author went on to write here, corrections applied. */
  typedNext: string;
}

const LOOK_AHEAD_EDITS = 150;

/** The first `count` edits that cause a request: every `stride`-th, where the client `fires` at all. */
export function pickKeystrokes(
  edits: Iterator<Cursor, never>,
  { count, stride, fires }: { count: number; stride: number; fires: (cursor: Cursor) => boolean },
): Keystroke[] {
  const seen: Cursor[] = [];
  const editAt = (index: number): Cursor => (seen[index] ??= edits.next().value);
  const keystrokes: Keystroke[] = [];
  for (let index = 0; keystrokes.length < count; index++) {
    const cursor = editAt(index);
    if (index % stride !== 0 || !fires(cursor)) continue;
    const before = cursor.text.slice(0, cursor.offset);
    const { below } = windowAt(cursor);
    let typedNext = "";
    for (let ahead = 1; ahead <= LOOK_AHEAD_EDITS; ahead++) {
      const { text, offset } = editAt(index + ahead);
      const isSamePlace = offset >= before.length && offset <= text.length - below.length;
      if (!isSamePlace || !text.startsWith(before) || !text.endsWith(below)) break;
      typedNext = text.slice(before.length, offset);
    }
    keystrokes.push({ ...cursor, typedNext });
  }
  return keystrokes;
}
