import type { Surroundings } from "../../queue/job.ts";
import { Brackets } from "../../text/brackets.ts";
import type { Verdict } from "./rule.ts";

/** Ends ahead of a line that is exactly the next line of the file: the model has caught up with the code below. */
export function stopAtEcho(text: string, complete: boolean, surroundings: Surroundings): Verdict {
  const { lineStart, lineEnd } = surroundings;
  // A cursor ahead of a line's code pushes that line down, and it will need its line break and indent again.
  const pushesLine = lineStart.trim() === "" && lineEnd.trim() !== "";
  const nextLine = pushesLine ? lineStart + lineEnd : surroundings.nextLine;
  if (nextLine === "") return { text };
  const brackets = new Brackets("");
  let start = 0;
  /** Where the last line with code on it ends. */
  let codeEnd = 0;
  for (const written of text.split("\n")) {
    const line = start === 0 ? lineStart + written : written;
    const whole = complete || start + written.length < text.length;
    // A line that the user has begun is theirs, and a closing line may belong to a block that the suggestion opened.
    const mayEcho = (start > 0 || lineStart.trim() === "") && brackets.owed.length === 0;
    if (mayEcho && whole && line === nextLine) {
      const end = pushesLine && codeEnd > 0 ? start + lineStart.length : codeEnd;
      return { text: text.slice(0, end), finish: { reason: "end" } };
    }
    if (mayEcho && !whole && nextLine.startsWith(line)) return { text: text.slice(0, codeEnd) };
    if (written.trim() !== "") codeEnd = start + written.length;
    for (const character of `${written}\n`) brackets.read(character);
    start += written.length + 1;
  }
  return { text: complete ? text : text.slice(0, codeEnd) };
}
