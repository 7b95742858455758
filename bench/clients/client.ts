import type { Cursor } from "../data/cursor.ts";
import type { SourceFile } from "../data/source-files.ts";
import type { Server } from "../servers/server.ts";
import type { Reply } from "./reply.ts";

export interface Editor {
  index: number;
  key: string;
  filename: string;
  /** Context from elsewhere, oldest first. */
  chunks: SourceFile[];
}

/** An editor plugin. */
export interface Client {
  name: string;
  /** How many suggestions one request asks for. */
  choices: number;
  fires: (cursor: Cursor) => boolean;
  /** The reply's text is what would be inserted at the cursor. */
  suggest(server: Server, editor: Editor, cursor: Cursor, hangUp?: AbortSignal): Promise<Reply>;
  /** Present in a client that gathers chunks as the cursor moves, and sends them ahead. */
  warmUp?(server: Server, editor: Editor): Promise<unknown>;
}
