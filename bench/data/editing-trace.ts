import type { Options } from "../options.ts";
import { CLOSERS, type Cursor } from "./cursor.ts";
import { readPublicData } from "./public-data.ts";

interface Trace {
  startContent: string;
  /** Positions count code points, which in this trace are all single UTF-16 units. */
  txns: { patches: [position: number, deleted: number, inserted: string][] }[];
}

/** Earlier, the file is shorter than an editor's window, and no window would ever slide. */
const FIRST_EDIT = 6000;

/**
 * One author writing one Svelte file (Joseph Gentle, CC BY 4.0): the editor after each edit, from `fraction` of the way
 * through. It starts over at the end.
 */
export function* replayTrace(options: Options, fraction: number): Generator<Cursor, never> {
  const { startContent, txns } = JSON.parse(
    readPublicData(options, "editing-traces/sveltecomponent.json.gz", "github.com/josephg/editing-traces"),
  ) as Trace;
  for (let first = FIRST_EDIT + fraction * (txns.length - FIRST_EDIT); ; first = FIRST_EDIT) {
    let cursor: Cursor = { text: startContent, offset: 0 };
    for (const [index, { patches }] of txns.entries()) {
      cursor = applyEdit(cursor, patches);
      if (index >= first) yield cursor;
    }
  }
}

/** The trace has no cursor: it is taken to follow an edit's first patch, or to sit inside an auto-closed pair. */
function applyEdit({ text, offset }: Cursor, patches: Trace["txns"][number]["patches"]): Cursor {
  for (const [index, [position, deleted, inserted]] of patches.entries()) {
    text = text.slice(0, position) + inserted + text.slice(position + deleted);
    if (index === 0) offset = position + (CLOSERS[inserted.charAt(0)] === inserted.slice(1) ? 1 : inserted.length);
    else if (position < offset) offset = Math.max(position, offset - deleted) + inserted.length;
  }
  return { text, offset };
}
