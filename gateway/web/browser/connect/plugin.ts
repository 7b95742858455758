/** A section of docs/editors.md. */
export interface Plugin {
  editor: string;
  name: string;
  blocks: Block[];
}

export type Block =
  | { kind: "prose"; spans: Span[] }
  | { kind: "code"; text: string }
  /** Settings that are entered one by one, in a dialog. */
  | { kind: "form"; rows: { name: string; value: Span[] }[] };

export interface Span {
  text: string;
  code: boolean;
}
