import type { Limits, Surroundings } from "../../queue/job.ts";
import { removeCursorMark } from "./remove-cursor-mark.ts";
import type { Rule, Verdict } from "./rule.ts";
import { stopAtAutoClosed } from "./stop-at-auto-closed.ts";
import { stopAtDedent } from "./stop-at-dedent.ts";
import { stopAtEcho } from "./stop-at-echo.ts";
import { stopAtMarker } from "./stop-at-marker.ts";
import { stopAtRepetition } from "./stop-at-repetition.ts";
import { stopAtString } from "./stop-at-string.ts";

export interface RuleSettings {
  limits: Limits;
  surroundings?: Surroundings;
  /** The family's markers and end tokens. */
  markers: string[];
  cleanEndings: boolean;
}

/** One answer's rules, in order. Only a fill-in gets more than its client asked for. */
export function rulesFor({ limits, surroundings, markers, cleanEndings }: RuleSettings): Rule {
  const rules: Rule[] = [
    (text, complete) => stopAtString(text, complete, limits.stop),
    (text) => stopAtDedent(text, limits.minIndent),
  ];
  if (!surroundings) return inTurn(rules);
  rules.push(
    removeCursorMark,
    (text, complete) => stopAtMarker(text, complete, markers),
    (text) => stopAtAutoClosed(text, surroundings),
  );
  if (cleanEndings) rules.push(stopAtRepetition(), (text, complete) => stopAtEcho(text, complete, surroundings));
  return inTurn(rules);
}

/** Each rule sees only what the one before let through, so none can cut text that has been sent. */
function inTurn(rules: Rule[]): Rule {
  return (text, complete) =>
    rules.reduce<Verdict>(
      (earlier, rule) => {
        const verdict = rule(earlier.text, complete || earlier.finish !== undefined);
        return { text: verdict.text, finish: verdict.finish ?? earlier.finish };
      },
      { text },
    );
}
