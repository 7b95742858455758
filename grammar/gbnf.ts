import {
  allBut,
  choice,
  type Expression,
  type Grammar,
  GrammarError,
  MAX_DEPTH,
  type Range,
  Rules,
  repeat,
} from "./grammar.ts";

const NAME = /[\w-]+/y;
const BLANKS = /(?:[ \t]|#[^\r\n]*)*/y;
const BLANK_LINES = /(?:\s|#[^\r\n]*)*/y;
const REPETITION = /[*+?]|\{\s*(\d{1,6})\s*(?:(,)\s*(\d{1,6})?\s*)?\}/y;
const CHARACTER = /\\x([\da-fA-F]{2})|\\u([\da-fA-F]{4})|\\U([\da-fA-F]{8})|\\([tnr\\"[\]-])|([^\\])/uy;
const ESCAPED: Record<string, string> = { t: "\t", n: "\n", r: "\r" };

/** Reads llama.cpp's grammar notation. The engine's own reader is no use: it prints a faulty grammar to the log. */
export function parseGbnf(source: string): Grammar {
  const rules = new Rules();
  new Reader(source, rules).readRules();
  return rules.finish();
}

/** One expression that names no rule. */
export const gbnf = (source: string): Expression => parseGbnf(`root ::= ${source}`)[0] as Expression;

class Reader {
  readonly #source: string;
  readonly #rules: Rules;
  #at = 0;

  constructor(source: string, rules: Rules) {
    this.#source = source;
    this.#rules = rules;
  }

  readRules(): void {
    for (this.#take(BLANK_LINES); this.#at < this.#source.length; this.#take(BLANK_LINES)) {
      const [name] = this.#expect(NAME, "a rule's name");
      this.#expect(/[ \t]*::=/y, "::=");
      this.#rules.define(name, this.#choice(0));
      this.#expect(/[\r\n]|$/y, "the end of the rule");
    }
  }

  /** A line break ends a rule, unless it is inside brackets or follows a bar. */
  #choice(depth: number): Expression {
    const options: Expression[] = [];
    do {
      this.#take(BLANK_LINES);
      options.push(this.#sequence(depth));
    } while (this.#take(/\|/y));
    return choice(options);
  }

  #sequence(depth: number): Expression {
    const blanks = depth > 0 ? BLANK_LINES : BLANKS;
    const items: Expression[] = [];
    for (let item = this.#item(depth); item; item = this.#item(depth)) {
      this.#take(blanks);
      for (let times = this.#take(REPETITION), nested = depth; times; times = this.#take(REPETITION)) {
        this.#limit(++nested);
        item = this.#repeated(item, times);
        this.#take(blanks);
      }
      items.push(item);
    }
    return { sequence: items };
  }

  #item(depth: number): Expression | undefined {
    if (this.#take(/"/y)) return this.#text();
    if (this.#take(/\[/y)) return this.#set();
    if (this.#take(/\./y)) return allBut([]);
    if (this.#take(/!?</y)) throw this.#fault("tokens in angle brackets are not supported");
    if (this.#take(/\(/y)) {
      this.#limit(depth + 1);
      const group = this.#choice(depth + 1);
      this.#expect(/\)/y, "a closing bracket");
      return group;
    }
    const name = this.#take(NAME);
    return name && this.#rules.named(name[0]);
  }

  #repeated(item: Expression, [sign, least, comma, most]: RegExpExecArray): Expression {
    if (least === undefined) return repeat(item, sign === "+" ? 1 : 0, sign === "?" ? 1 : undefined);
    const limit = comma ? most : least;
    if (Number(limit) < Number(least)) throw this.#fault("a repetition's bounds are the wrong way round");
    return repeat(item, Number(least), limit === undefined ? undefined : Number(limit));
  }

  #text(): Expression {
    let text = "";
    while (!this.#take(/"/y)) text += String.fromCodePoint(this.#character());
    return { text };
  }

  #set(): Expression {
    const negated = this.#take(/\^/y);
    const ranges: Range[] = [];
    while (!this.#take(/\]/y)) {
      const first = this.#character();
      const last = this.#take(/-(?!\])/y) ? this.#character() : first;
      if (last < first) throw this.#fault("a range is the wrong way round");
      ranges.push([first, last]);
    }
    if (!negated && ranges.length === 0) throw this.#fault("a set is empty");
    return allBut(negated ? ranges : allBut(ranges).set);
  }

  #character(): number {
    const [, x, u, long, escaped, plain = ""] = this.#expect(
      CHARACTER,
      "a character, a known escape, or the closing mark",
    );
    const hex = x ?? u ?? long;
    const point = hex ? Number.parseInt(hex, 16) : (escaped ? (ESCAPED[escaped] ?? escaped) : plain).codePointAt(0);
    if (point === undefined || point > 0x10_ffff) throw this.#fault("there is no such character");
    return point;
  }

  #limit(depth: number): void {
    if (depth > MAX_DEPTH) throw this.#fault(`it is nested more than ${MAX_DEPTH} deep`);
  }

  #take(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.#at;
    const match = pattern.exec(this.#source) ?? undefined;
    this.#at += match?.[0].length ?? 0;
    return match;
  }

  #expect(pattern: RegExp, what: string): RegExpExecArray {
    const match = this.#take(pattern);
    if (!match) throw this.#fault(`expected ${what}`);
    return match;
  }

  #fault(problem: string): GrammarError {
    const lines = this.#source.slice(0, this.#at).split("\n");
    return new GrammarError(`${problem} (line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1})`);
  }
}
