import { type Expression, type Grammar, GrammarError, type Range } from "./grammar.ts";

/** Where a text has got to, byte by byte, since a token may end inside a character. */
export interface State {
  /** The text may end here. */
  readonly accepts: boolean;
  /** The grammar has not begun. */
  readonly free?: boolean;
  /** Set while a repetition is far from its bounds. States with one outline read the same texts of up to `HORIZON` bytes. */
  readonly outline?: string;
  next(byte: number): State | undefined;
}

export const HORIZON = 24;

/** What is left to match: `expression` from `at` on, and then `below`. Equal stacks are the same object. */
interface Stack {
  id: number;
  expression: Expression;
  at: number;
  below: Stack | undefined;
  /** As `id`, but the same for counts that differ only beyond the horizon. Negative, or absent where there are none. */
  outline: number | undefined;
}

/** The first bytes of a character leave a range of code points open. */
interface Begun {
  bits: number;
  bytesLeft: number;
  /** Anything lower has a shorter spelling. */
  least: number;
}

/** An ambiguous grammar can need exponential work, on the thread that serves everyone. */
const MAX_STEPS = 300_000;
const MAX_STACKS = 200_000;

/** Runs a grammar as an automaton whose states are made as they are reached, and remembered. */
export class Matcher {
  readonly #grammar: Grammar;
  readonly #numbers = new Map<Expression, number>();
  readonly #stacks = new Map<string, Stack>();
  readonly #outlines = new Map<string, number>();
  readonly #states = new Map<string, State>();
  readonly #successors = new Map<string, State>();
  #steps = 0;

  constructor(grammar: Grammar) {
    this.#grammar = grammar;
  }

  start(): State {
    return this.#settle([this.#push({ rule: 0 }, 0, undefined)]);
  }

  /** Allows the work of one more token. */
  refuel(): void {
    this.#steps = 0;
  }

  /** Unfolds each stack until it waits for a character, or is empty. */
  #settle(pending: (Stack | undefined)[]): State {
    const seen = new Set<Stack | undefined>();
    const waiting: Stack[] = [];
    while (pending.length > 0) {
      const stack = pending.pop();
      if (seen.has(stack)) continue;
      seen.add(stack);
      this.#spend(1);
      const unfolded = stack && this.#unfold(stack);
      if (unfolded) for (const next of unfolded) pending.push(next);
      else if (stack) waiting.push(stack);
    }
    const accepts = seen.has(undefined);
    const keyOf = (numbers: number[]) => `${accepts} ${numbers.sort((a, b) => a - b).join()}`;
    const key = keyOf(waiting.map(({ id }) => id));
    const outline = waiting.some((stack) => stack.outline) ? keyOf(waiting.map(outlineOf)) : undefined;
    const state = this.#states.get(key) ?? this.#state(waiting, accepts, undefined, outline);
    this.#states.set(key, state);
    return state;
  }

  #unfold({ expression, at, below }: Stack): (Stack | undefined)[] | undefined {
    if ("set" in expression) return undefined;
    if ("text" in expression) return at < expression.text.length ? undefined : [below];
    if ("rule" in expression) return [this.#push(this.#grammar[expression.rule] as Expression, 0, below)];
    if ("choice" in expression) return expression.choice.map((option) => this.#push(option, 0, below));
    if ("sequence" in expression) {
      const item = expression.sequence[at];
      const isLast = at === expression.sequence.length - 1;
      return [item ? this.#push(item, 0, isLast ? below : this.#push(expression, at + 1, below)) : below];
    }
    const { repeat, least, most } = expression;
    if (at === most) return [below];
    // Past `least`, an unbounded repetition need not count, and so comes back to the same state.
    const again = this.#push(repeat, 0, this.#push(expression, Math.min(at + 1, most ?? least), below));
    return at >= least ? [again, below] : [again];
  }

  #state(waiting: Stack[], accepts: boolean, begun: Begun | undefined, outline?: string): State {
    const known: (State | false)[] = [];
    const next = (byte: number) => (known[byte] ??= this.#read(waiting, begun, byte) ?? false) || undefined;
    return { accepts, outline, next };
  }

  #read(waiting: Stack[], begun: Begun | undefined, byte: number): State | undefined {
    const character = decode(begun, byte);
    if (!character) return undefined;
    const { bits, bytesLeft, least } = character;
    const first = Math.max(least, bits << (6 * bytesLeft));
    const last = ((bits + 1) << (6 * bytesLeft)) - 1;
    this.#spend(waiting.length / 8);
    const matching = waiting.filter((stack) => overlaps(rangesOf(stack), first, last));
    if (matching.length === 0) return undefined;
    if (bytesLeft > 0) return this.#state(matching, false, character);
    // The thousands of characters in a set all lead to one state.
    const key = matching.map(({ id }) => id).join();
    const units = bits > 0xffff ? 2 : 1;
    const past = ({ expression, at, below }: Stack) =>
      "text" in expression ? this.#push(expression, at + units, below) : below;
    if (!this.#successors.has(key)) this.#successors.set(key, this.#settle(matching.map(past)));
    return this.#successors.get(key);
  }

  #push(expression: Expression, at: number, below: Stack | undefined): Stack {
    const number = numberIn(this.#numbers, expression);
    const key = `${number} ${at} ${below?.id}`;
    const known = this.#stacks.get(key);
    if (known) return known;
    const far = farCount(expression, at);
    const rough = (far || below?.outline) && `${number} ${far ?? at} ${below && outlineOf(below)}`;
    const outline = rough ? -1 - numberIn(this.#outlines, rough) : undefined;
    const stack = { id: this.#stacks.size, expression, at, below, outline };
    this.#stacks.set(key, stack);
    return stack;
  }

  #spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > MAX_STEPS || this.#stacks.size > MAX_STACKS) {
      throw new GrammarError("it leaves too many ways open at once");
    }
  }
}

const outlineOf = ({ outline, id }: Stack) => outline ?? id;

function numberIn<Key>(numbers: Map<Key, number>, key: Key): number {
  if (!numbers.has(key)) numbers.set(key, numbers.size);
  return numbers.get(key) as number;
}

/** What can be told of a repetition's count while its last bound lies beyond the horizon. */
function farCount(expression: Expression, at: number): string | undefined {
  if (!("repeat" in expression)) return undefined;
  const { least, most = least } = expression;
  return most - at > HORIZON ? `far ${Math.max(0, Math.min(least - at, HORIZON + 1))}` : undefined;
}

function overlaps(ranges: Range[], first: number, last: number): boolean {
  let low = 0;
  for (let high = ranges.length; low < high; ) {
    const middle = (low + high) >> 1;
    if ((ranges[middle] as Range)[1] < first) low = middle + 1;
    else high = middle;
  }
  return Math.max(first, ranges[low]?.[0] ?? Infinity) <= last;
}

function rangesOf({ expression, at }: Stack): Range[] {
  if ("set" in expression) return expression.set;
  const point = ("text" in expression && expression.text.codePointAt(at)) || 0;
  return [[point, point]];
}

function decode(begun: Begun | undefined, byte: number): Begun | undefined {
  if (begun) {
    if (byte >> 6 !== 0b10) return undefined;
    return { ...begun, bits: (begun.bits << 6) | (byte & 0x3f), bytesLeft: begun.bytesLeft - 1 };
  }
  if (byte < 0x80) return { bits: byte, bytesLeft: 0, least: 0 };
  if (byte < 0xc0 || byte >= 0xf8) return undefined;
  if (byte < 0xe0) return { bits: byte & 0x1f, bytesLeft: 1, least: 0x80 };
  return byte < 0xf0
    ? { bits: byte & 0x0f, bytesLeft: 2, least: 0x800 }
    : { bits: byte & 0x07, bytesLeft: 3, least: 0x1_0000 };
}
