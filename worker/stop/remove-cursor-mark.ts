import { holdPartialMatch } from "../../text/patterns.ts";
import type { Verdict } from "./rule.ts";

const CURSOR_MARK = "<|cursor|>";

/** Some models learnt to mark where the cursor should land. No editor reads the mark. */
export function removeCursorMark(text: string, complete: boolean): Verdict {
  return { text: (complete ? text : holdPartialMatch(text, [CURSOR_MARK])).replaceAll(CURSOR_MARK, "") };
}
