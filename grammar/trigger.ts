import type { State } from "./matcher.ts";

/** Text is free until one of `strings`, which are ASCII. What follows that has to match the grammar. */
export interface Trigger {
  strings: string[];
  /** Only if nothing but blanks has come before. */
  atStart: boolean;
}

const FREE: State = { accepts: true, free: true, next: () => FREE };

/** `begun` is the end of the text that could grow into one of the strings. */
export function awaitTrigger(trigger: Trigger, then: State, begun = ""): State {
  const { strings, atStart } = trigger;
  const mayGrow = (text: string) => strings.some((string) => string.startsWith(text));
  return {
    accepts: true,
    free: true,
    next(byte) {
      let text = begun + String.fromCharCode(byte);
      if (atStart) text = text.replace(/^[ \t\r\n]/, "");
      else while (!mayGrow(text)) text = text.slice(1);
      if (strings.includes(text)) return then;
      return mayGrow(text) ? awaitTrigger(trigger, then, text) : FREE;
    },
  };
}
