import type { Client, Editor } from "../clients/client.ts";
import { lineNumber } from "../data/cursor.ts";
import { replayTrace } from "../data/editing-trace.ts";
import { type Keystroke, pickKeystrokes } from "../data/keystrokes.ts";
import { chunkAround, LANGUAGES, type Language, sourceFiles } from "../data/source-files.ts";
import { retype } from "../data/typist.ts";
import { cycle, range } from "../lists.ts";
import { Random } from "../measure/random.ts";
import type { Options } from "../options.ts";
import { keyOf } from "./workload.ts";

/** The recorded trace, simulated typing in one language, or in each language in turn. */
export type Source = "trace" | Language | "mixed";

export interface Turn {
  editor: Editor;
  keystroke: Keystroke;
  /** The editor has just gained a chunk. */
  warmsUp: boolean;
}

export interface Session {
  source: Source;
  client: Client;
  /** A request at every this many edits. */
  stride: number;
  editor: number;
  /** This is session `index` of `of`: they are spread evenly over the trace. */
  index: number;
  of: number;
  requests: number;
}

const OPENING_CHUNKS = 2;
const MOST_CHUNKS = 16;
/** llama.vim gathers context when the cursor has moved further. */
const FAR_LINES = 32;

/** One editor's requests from opening a file. They are fixed ahead, so that every server gets the same. */
export function editingSession(options: Options, session: Session): Turn[] {
  const { source, client, stride, index } = session;
  const random = new Random(options.seed, "session", index);
  const language = source === "trace" ? "typescript" : source === "mixed" ? cycle(LANGUAGES, index) : source;
  const files = sourceFiles(language, options.seed);
  const file = cycle(files, index);
  const edits =
    source === "trace" ? replayTrace(options, (index + random.fraction()) / session.of) : retype(file.text, random);

  let editor: Editor = {
    index: session.editor,
    key: keyOf(options, session.editor),
    filename: source === "trace" ? "App.svelte" : file.filename,
    chunks: range(OPENING_CHUNKS).map((n) => chunkAround(cycle(files, index + n + 1), random.between(0, 400))),
  };
  const keystrokes = pickKeystrokes(edits, { count: session.requests, stride, fires: client.fires });
  return keystrokes.map((keystroke, at) => {
    const previous = keystrokes[at - 1] ?? keystroke;
    const warmsUp = client.warmUp !== undefined && Math.abs(lineNumber(keystroke) - lineNumber(previous)) > FAR_LINES;
    if (warmsUp) {
      const left = chunkAround({ filename: editor.filename, text: previous.text }, lineNumber(previous));
      editor = { ...editor, chunks: [...editor.chunks, left].slice(-MOST_CHUNKS) };
    }
    return { editor, keystroke, warmsUp };
  });
}
