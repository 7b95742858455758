import { piecesOfCall, type ToolFormat } from "../../chat/tool-formats.ts";
import { anyOf, holdPartialMatch, literal } from "../../text/patterns.ts";

export interface Call {
  name: string;
  /** JSON, or the start of it. */
  arguments: string;
}

export interface Answer {
  content: string;
  calls: Call[];
}

/**
 * Splits an answer into its text and its tool calls. Until it is `complete`, a longer text only adds to the result.
 * Past the trigger the grammar has held the model to the format, so there is nothing to mend.
 */
export function readAnswer(text: string, complete: boolean, format: ToolFormat | undefined): Answer {
  if (!format) return { content: text, calls: [] };
  const { strings, atStart } = format.trigger;
  const start = text.search(/[^ \t\r\n]|$/);
  const found = anyOf(strings).exec(text);
  if (found && (!atStart || found.index === start)) {
    const calls = readCalls(text.slice(found.index + found[0].length + format.open.length), format);
    return { content: text.slice(0, found.index).trimEnd(), calls };
  }
  return { content: complete ? text : holdPartialMatch(text, strings).trimEnd(), calls: [] };
}

function readCalls(text: string, format: ToolFormat): Call[] {
  const slots = { name: "([\\w.:-]+)", id: "\\w{9}", arguments: "\0" };
  const [head = "", tail = ""] = piecesOfCall(format, literal, (slot) => slots[slot])
    .join("")
    .split("\0");
  const opening = new RegExp(head, "y");
  const closing = new RegExp(tail + literal(format.between ?? ""), "y");
  const calls: Call[] = [];
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    closing.lastIndex = endOfObject(text, opening.lastIndex);
    calls.push({ name: match[1] ?? "", arguments: text.slice(opening.lastIndex, closing.lastIndex) });
    if (!closing.test(text)) break;
    opening.lastIndex = closing.lastIndex;
  }
  return calls;
}

/** Or the end of the text, if that comes first. */
function endOfObject(text: string, start: number): number {
  let depth = 0;
  for (const { 0: token, index } of text.slice(start).matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"?|[{}]/g)) {
    if (token === "{") depth++;
    else if (token === "}" && --depth === 0) return start + index + 1;
  }
  return text.length;
}
