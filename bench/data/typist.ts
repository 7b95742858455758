import type { Random } from "../measure/random.ts";
import { CLOSERS, type Cursor, indentOf } from "./cursor.ts";

const TYPO_CHANCE = 0.03;
const FAR_JUMP_CHANCE = 0.3;
const NEAR_LINES = 20;
const MOST_LINES_AT_ONE_PLACE = 6;

/** Simulated typing: takes a few lines out of a file, types them back, and jumps to the next place. */
export function* retype(text: string, random: Random): Generator<Cursor, never> {
  const lines = text.split("\n");
  const anywhere = () => random.between(0, lines.length);
  for (let first = anywhere(); ; ) {
    const end = first + random.between(1, MOST_LINES_AT_ONE_PLACE + 1);
    const below = ["", ...lines.slice(end)].join("\n");
    for (const [index, line] of lines.slice(first, end).entries()) {
      const above = [...lines.slice(0, first + index), ""].join("\n");
      for (const [typed, closers] of typeLine(line, random)) {
        yield { text: above + typed + closers + below, offset: above.length + typed.length };
      }
    }
    const near = Math.abs(end + random.between(-NEAR_LINES, NEAR_LINES)) % lines.length;
    first = random.fraction() < FAR_JUMP_CHANCE ? anywhere() : near;
  }
}

/** The line on both sides of the cursor after each key. The first is Enter, which brings the indent with it. */
function* typeLine(line: string, random: Random): Generator<[typed: string, closers: string]> {
  let typed = indentOf(line);
  let closers = "";
  yield [typed, closers];
  for (const character of line.trimStart()) {
    if (/[a-z]/.test(character) && random.fraction() < TYPO_CHANCE) {
      yield [typed + String.fromCharCode(97 + random.between(0, 26)), closers];
      yield [typed, closers];
    }
    const isApostrophe = character === "'" && /\w$/.test(typed);
    if (closers.startsWith(character)) closers = closers.slice(1);
    else if (!isApostrophe) closers = (CLOSERS[character] ?? "") + closers;
    typed += character;
    yield [typed, closers];
  }
}
