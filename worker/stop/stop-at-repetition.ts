import { firstCharacters } from "../../text/cuts.ts";
import type { Rule } from "./rule.ts";

const MAX_PERIOD = 320;
/** A cycle is held back after this many characters and two rounds... */
const SUSPECT_CHARACTERS = 32;
/** ...and is endless after this many and four, which spares a ruler comment or a row of zeros. */
const ENDLESS_CHARACTERS = 128;

/** Ends a suggestion that has fallen into a cycle. It keeps its place in the text, so each answer needs its own. */
export function stopAtRepetition(): Rule {
  /** By period: how many of the latest characters equal the one a period earlier. */
  const matches = new Uint32Array(MAX_PERIOD + 1);
  let read = 0;
  let released = 0;
  return (text, complete) => {
    for (; read < text.length; read++) {
      let suspect = false;
      for (let period = 1; period <= Math.min(MAX_PERIOD, read); period++) {
        const matched = text.charCodeAt(read) === text.charCodeAt(read - period) ? (matches[period] ?? 0) + 1 : 0;
        matches[period] = matched;
        if (matched + period >= Math.max(ENDLESS_CHARACTERS, 4 * period)) {
          return { text: firstCharacters(text, released), finish: { reason: "end" } };
        }
        suspect ||= matched + period > Math.max(SUSPECT_CHARACTERS, 2 * period);
      }
      if (!suspect) released = read + 1;
    }
    return { text: complete ? text : firstCharacters(text, released) };
  };
}
