import { characterBoundary } from "../../text/cuts.ts";

/** Neighbouring lines share most of their prompt, so passages cost far less than as many scattered lines. */
const PASSAGES = 8;
const LINES_PER_PASSAGE = 6;
/** Shorter lines are trivial, and longer ones are data or prose. */
const LINE_WORTH_TYPING = /^([ \t]*)(\S.{6,78}\S)[ \t]*$/gm;
const COMMENT = /^(\/\/|\/?\*|# |--|<!--)/;
/** Its multiples spread evenly between 0 and 1, with no random numbers. */
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** A line that is half typed. */
export interface Cursor {
  prefix: string;
  /** What its author typed next. */
  rest: string;
  suffix: string;
}

/** Passages of cursors, spread evenly over `sources`. The same text always gives the same ones. */
export function choosePassages(sources: string[]): Cursor[][] {
  const lines = sources.flatMap((source) =>
    Array.from(source.matchAll(LINE_WORTH_TYPING), ({ 0: line, 1: indent = "", 2: code = "", index }) => ({
      source,
      code,
      start: index + indent.length,
      end: index + line.length,
    })).filter(({ code }) => !COMMENT.test(code)),
  );
  const stride = Math.max(LINES_PER_PASSAGE, Math.floor(lines.length / PASSAGES));
  return Array.from({ length: Math.min(PASSAGES, Math.ceil(lines.length / stride)) }, (_, passage) => {
    // From the middle of its share, or every check would begin with the imports.
    const first = passage * stride + Math.floor((stride - LINES_PER_PASSAGE) / 2);
    return lines.slice(first, first + LINES_PER_PASSAGE).map(({ source, code, start, end }, index) => {
      const share = ((first + index + 1) * GOLDEN_RATIO) % 1;
      const column = characterBoundary(code, Math.floor(share * code.length * 0.75));
      return { prefix: source.slice(0, start + column), rest: code.slice(column), suffix: source.slice(end) };
    });
  });
}
