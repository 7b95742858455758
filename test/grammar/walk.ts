import type { Grammar } from "../../grammar/grammar.ts";
import { Matcher, type State } from "../../grammar/matcher.ts";

export const startOf = (grammar: Grammar) => new Matcher(grammar).start();

export const after = (start: State, text: string) =>
  [...Buffer.from(text)].reduce<State | undefined>((state, byte) => state?.next(byte), start);

export const matches = (grammar: Grammar, text: string) => after(startOf(grammar), text)?.accepts === true;

const BYTES = Array.from({ length: 256 }, (_, byte) => byte);
const CLOSERS = [...Buffer.from('"}]0')];

/** A text that the grammar allows: each of `choices` picks a byte, and then it looks for a way out, which it may not find. */
export function wander(grammar: Grammar, choices: number[]): string | undefined {
  const matcher = new Matcher(grammar);
  const bytes: number[] = [];
  for (let state = matcher.start(); ; matcher.refuel()) {
    if (bytes.length > 1_000) return undefined;
    const open = BYTES.filter((byte) => state.next(byte));
    const chosen = choices[bytes.length];
    if (open.length === 0 && !state.accepts) throw new Error(`A dead end after ${Buffer.from(bytes).toString()}`);
    if (state.accepts && (open.length === 0 || chosen === undefined)) break;
    const ending = open.find((byte) => state.next(byte)?.accepts);
    const wayOut = ending ?? CLOSERS.find((byte) => open.includes(byte)) ?? open.find((byte) => byte > 0x20) ?? open[0];
    bytes.push(chosen === undefined ? wayOut : open[chosen % open.length]);
    state = state.next(bytes.at(-1));
  }
  return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.from(bytes));
}
