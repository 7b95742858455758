/** Code points, both ends included. */
export type Range = [first: number, last: number];

/** A set's ranges are in order, and do not overlap. */
export type Expression =
  | { text: string }
  | { set: Range[] }
  | { sequence: Expression[] }
  | { choice: Expression[] }
  | { repeat: Expression; least: number; most?: number }
  | { rule: number };

/** Its rules. An answer has to match the first. */
export type Grammar = Expression[];

/** Its message says what is wrong with the grammar or the schema. */
export class GrammarError extends Error {}

/** Throws what `blame` makes of a grammar's fault. Other errors pass as they are. */
export function blaming<Result>(blame: (problem: string) => Error, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof GrammarError ? blame(error.message) : error;
  }
}

/** Bounds every recursion over a grammar. */
export const MAX_DEPTH = 64;
/** In characters of JSON. A short schema can stand for a vast grammar, which would hold up the gateway's thread. */
const MAX_SIZE = 2_000_000;

const LAST_CODE_POINT = 0x10_ffff;
const SURROGATES: Range = [0xd800, 0xdfff];

type Item = Expression | string;
const lift = (item: Item): Expression => (typeof item === "string" ? { text: item } : item);

export const sequence = (...items: Item[]): Expression => ({ sequence: items.map(lift) });
export const choice = (items: Item[]): Expression => ({ choice: items.map(lift) });
export const repeat = (item: Item, least = 0, most?: number): Expression => ({ repeat: lift(item), least, most });
export const optional = (item: Item): Expression => repeat(item, 0, 1);

export function allBut(ranges: Range[]): { set: Range[] } {
  const set: Range[] = [];
  let next = 0;
  for (const [first, last] of [...ranges, SURROGATES].sort(([a], [b]) => a - b)) {
    if (first > next) set.push([next, first - 1]);
    next = Math.max(next, last + 1);
  }
  return { set: next <= LAST_CODE_POINT ? [...set, [next, LAST_CODE_POINT]] : set };
}

/** Numbers rules as they are first named, so that one can be used before it is defined. */
export class Rules {
  readonly #numbers = new Map<unknown, number>([["root", 0]]);
  readonly #bodies: Expression[] = [];
  #size = 0;

  named(name: unknown): { rule: number } {
    const rule = this.#numbers.get(name) ?? this.#numbers.size;
    this.#numbers.set(name, rule);
    return { rule };
  }

  define(name: unknown, body: Expression): Expression {
    const reference = this.named(name);
    this.#bodies[reference.rule] = this.weigh(body);
    return reference;
  }

  /** Makes the rule on its first use. `make` may use the rule itself. */
  once(name: unknown, make: () => Expression): Expression {
    if (this.#numbers.has(name)) return this.named(name);
    this.named(name);
    return this.define(name, make());
  }

  /** For an expression that is used twice, and would otherwise be sent twice. */
  share(body: Expression): Expression {
    return this.once(body, () => body);
  }

  /** Counts towards the size whatever was made for the grammar, whether or not it ends up in it. */
  weigh<Made extends object>(made: Made): Made {
    this.#size += JSON.stringify(made).length;
    if (this.#size > MAX_SIZE) throw new GrammarError("it makes too large a grammar");
    return made;
  }

  finish(): Grammar {
    const names = [...this.#numbers.keys()];
    const nameOf = (rule: number) => (typeof names[rule] === "string" ? `"${names[rule]}"` : "a part of it");
    const missing = names.findIndex((_, rule) => !this.#bodies[rule]);
    if (missing >= 0) throw new GrammarError(`the rule ${nameOf(missing)} is not defined`);
    refuseLeftRecursion(this.#bodies, nameOf);
    return this.#bodies;
  }
}

/** A rule that starts with itself would have to be unfolded for ever before its first character. */
function refuseLeftRecursion(grammar: Grammar, nameOf: (rule: number) => string): void {
  const known = new Map<number, boolean | "open">();
  const mayBeEmpty = (expression: Expression, depth: number): boolean => {
    if (depth > 16 * MAX_DEPTH) throw new GrammarError("it is nested too deeply");
    const inside = (part: Expression) => mayBeEmpty(part, depth + 1);
    if ("text" in expression) return expression.text === "";
    if ("set" in expression) return false;
    if ("sequence" in expression) return expression.sequence.every(inside);
    if ("choice" in expression) return expression.choice.map(inside).includes(true);
    if ("repeat" in expression) return inside(expression.repeat) || expression.least === 0;
    const { rule } = expression;
    if (known.get(rule) === "open") throw new GrammarError(`${nameOf(rule)} starts with itself`);
    if (!known.has(rule)) known.set(rule, "open").set(rule, inside(grammar[rule] as Expression));
    return known.get(rule) === true;
  };
  for (const rule of grammar.keys()) mayBeEmpty({ rule }, 0);
}
