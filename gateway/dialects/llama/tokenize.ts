import { isUtf8 } from "node:buffer";
import type { Request, Response } from "express";
import { z } from "zod";
import type { JobEvent, Piece } from "../../../queue/job.ts";
import { editorOf, ownerOf } from "../../access/owner.ts";
import { type Services, whileConnected } from "../../complete.ts";
import { withRetries } from "../../routing/retry.ts";
import { flagField, maybe, modelField, readBody } from "../fields.ts";

/** Tokenising holds up the worker's step loop. */
const MAX_CHARACTERS = 131_072;

const schema = z.object({
  model: modelField,
  content: maybe(z.string().max(MAX_CHARACTERS)),
  add_special: flagField,
  parse_special: flagField,
  with_pieces: flagField,
});

/** llama.cpp's `POST /tokenize`. Only a worker has the vocabulary. */
export async function tokenize({ router, dispatcher }: Services, request: Request, response: Response): Promise<void> {
  const {
    model,
    content = "",
    add_special = false,
    parse_special = true,
    with_pieces,
  } = readBody(schema, request.body);
  const task = { kind: "tokenize", text: content, addBos: add_special, parseMarkers: parse_special } as const;
  let pieces: Piece[] = [];
  const receive = (event: JobEvent) => {
    if (event.type === "tokens") pieces = event.pieces;
  };
  const attempt = () => {
    const { fingerprint } = router.route(model, editorOf(request));
    return dispatcher.run(fingerprint, { owner: ownerOf(request), task }, receive, whileConnected(response));
  };
  await withRetries(attempt, () => !response.headersSent);
  response.json({ tokens: pieces.map((piece) => (with_pieces ? describePiece(piece) : piece.id)) });
}

function describePiece({ id, bytes }: Piece) {
  const buffer = Buffer.from(bytes);
  return { id, piece: isUtf8(buffer) ? buffer.toString() : bytes };
}
