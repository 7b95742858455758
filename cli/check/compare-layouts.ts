import { LAYOUTS, type Layout } from "../../queue/model-card.ts";
import type { Consumer } from "../../queue/transport.ts";
import { completeLine, type Suggestion } from "./complete-line.ts";
import type { Cursor } from "./cursors.ts";

const KEYSTROKES_PER_PASSAGE = 3;

export interface Trial {
  /** For each cursor, whether the suggestion was the rest of its line. */
  right: boolean[];
  keystrokes: Suggestion[];
}

export type Trials = Record<Layout, Trial>;

/** Completes every cursor in both layouts, and types on at the last of each passage. They take turns, to share any noise. */
export async function tryLayouts(worker: Consumer, passages: Cursor[][]): Promise<Trials> {
  const trials: Trials = { "typed-last": { right: [], keystrokes: [] }, plain: { right: [], keystrokes: [] } };
  for (const passage of passages) {
    for (const layout of LAYOUTS) {
      for (const { prefix, rest, suffix } of passage) {
        const { text } = await completeLine(worker, layout, prefix, suffix);
        trials[layout].right.push(text.trimEnd() === rest);
      }
      const { prefix = "", rest = "", suffix = "" } = passage.at(-1) ?? {};
      let typed = prefix;
      for (const character of Array.from(rest).slice(0, KEYSTROKES_PER_PASSAGE)) {
        typed += character;
        trials[layout].keystrokes.push(await completeLine(worker, layout, typed, suffix));
      }
    }
  }
  return trials;
}

export function summarise({ right, keystrokes }: Trial, rival: Trial) {
  const mean = (field: "ms" | "computedTokens") =>
    keystrokes.reduce((sum, keystroke) => sum + keystroke[field], 0) / keystrokes.length;
  return {
    right: right.filter(Boolean).length,
    aloneRight: right.filter((isRight, index) => isRight && !rival.right[index]).length,
    keystrokeMs: mean("ms"),
    keystrokeTokens: mean("computedTokens"),
  };
}

/** Quality decides where it differs by more than two standard errors (McNemar's test), and speed where it does not. */
export function recommend({ "typed-last": typedLast, plain }: Trials): { layout: Layout; reason: string } {
  const [ours, theirs] = [summarise(typedLast, plain), summarise(plain, typedLast)];
  const lead = ours.aloneRight - theirs.aloneRight;
  if (Math.abs(lead) > 2 * Math.sqrt(ours.aloneRight + theirs.aloneRight)) {
    return { layout: lead > 0 ? "typed-last" : "plain", reason: "it is right more often than chance explains" };
  }
  const layout = ours.keystrokeMs <= theirs.keystrokeMs ? "typed-last" : "plain";
  return { layout, reason: "it is faster, and the difference in quality is within chance" };
}
