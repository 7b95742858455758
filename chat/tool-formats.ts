import type { Trigger } from "../grammar/trigger.ts";

/** How a model writes tool calls: a trigger, `open`, the calls with `between` them, and `close`. */
export interface ToolFormat {
  trigger: Trigger;
  open: string;
  /** Holds `{name}` and then `{arguments}`, and may hold an `{id}` of nine letters and digits. */
  call: string;
  /** Absent where the model makes one call at a time. */
  between?: string;
  close: string;
}

const anywhere = (string: string): Trigger => ({ strings: [string], atStart: false });
const MISTRAL = { trigger: anywhere("[TOOL_CALLS]"), open: "", between: "[TOOL_CALLS]", close: "" };

/** A template has the first of these in which it writes a call. `generic` is for all the others. */
export const TOOL_FORMATS = {
  hermes: {
    trigger: anywhere("<tool_call>"),
    open: "",
    call: '\n{"name": "{name}", "arguments": {arguments}}\n</tool_call>',
    between: "\n<tool_call>",
    close: "",
  },
  llama3: {
    trigger: { strings: ['{"name":', '{"type": "function", "name":'], atStart: true },
    open: "",
    call: ' "{name}", "parameters": {arguments}}',
    close: "",
  },
  "mistral-list": {
    ...MISTRAL,
    open: "[",
    call: '{"name": "{name}", "arguments": {arguments}, "id": "{id}"}',
    between: ", ",
    close: "]",
  },
  "mistral-call-id": { ...MISTRAL, call: "{name}[CALL_ID]{id}[ARGS]{arguments}" },
  "mistral-args": { ...MISTRAL, call: "{name}[ARGS]{arguments}" },
  generic: {
    trigger: anywhere('{"tool_calls":'),
    open: " [",
    call: '{"name": "{name}", "arguments": {arguments}}',
    between: ", ",
    close: "]}",
  },
} satisfies Record<string, ToolFormat>;

export type ToolFormatName = keyof typeof TOOL_FORMATS;

/** Control tokens that are part of what a model says, and so are written out like text. */
export const SPOKEN_MARKERS = /^(\[(TOOL_CALLS|CALL_ID|ARGS)\]|<\/?(tool_call|think)>)$/;

export type CallSlot = "name" | "id" | "arguments";

/** The pieces of a call, in order. */
export function piecesOfCall<Piece>(
  format: ToolFormat,
  text: (text: string) => Piece,
  slot: (slot: CallSlot) => Piece,
): Piece[] {
  return format.call
    .split(/\{(name|id|arguments)\}/)
    .map((piece, index) => (index % 2 ? slot(piece as CallSlot) : text(piece)));
}

export function writeCalls(format: ToolFormat, calls: Record<CallSlot, string>[]): string {
  const written = calls.map((call) => piecesOfCall(format, String, (slot) => call[slot]).join(""));
  return `${format.trigger.strings[0]}${format.open}${written.join(format.between)}${format.close}`;
}
