const CLOSER_OF: Record<string, string> = { "(": ")", "[": "]", "{": "}", '"': '"', "'": "'", "`": "`" };
const QUOTES = "\"'`";
const LEADING_CLOSERS = /^[)\]}"'`]+/;
/** What an apostrophe or a Rust lifetime follows: `&`, `<`, or any word but a string's prefix such as `f` or `rb`. */
const BEFORE_APOSTROPHE = /[&<\w](?<!\b[bfrul]|\b[bf]r|\br[bf]|\bu8)$/i;
const REMEMBERED_CHARACTERS = 3;

/** Follows the open brackets and quotes of code in any language, one character at a time. */
export class Brackets {
  /** The closers still owed, innermost last. */
  readonly owed: string[] = [];
  #escaped = false;
  #latest = "";

  constructor(start: string) {
    for (const character of start) this.read(character);
  }

  read(character: string): void {
    const innermost = this.owed.at(-1);
    const quoted = innermost !== undefined && QUOTES.includes(innermost);
    const closer = character === "'" && BEFORE_APOSTROPHE.test(this.#latest) ? undefined : CLOSER_OF[character];
    this.#latest = (this.#latest + character).slice(-REMEMBERED_CHARACTERS);
    if (this.#escaped) this.#escaped = false;
    else if (character === "\\") this.#escaped = true;
    else if (character === innermost) this.owed.pop();
    // A quote that outlives its line was an apostrophe.
    else if (quoted && character === "\n" && innermost !== "`") this.owed.pop();
    else if (!quoted && closer) this.owed.push(closer);
  }
}

export interface AutoClosed {
  /** The closers just right of the cursor. */
  closers: string;
  /** How many brackets are open while the first of them is still owed. */
  depth: number;
  /** No other bracket has to close before them. */
  innermost: boolean;
}

/** Matches the closers right of the cursor with the brackets that its line opened. In doubt they take the outer ones. */
export function findAutoClosed(lineStart: string, lineEnd: string): AutoClosed | undefined {
  const found = LEADING_CLOSERS.exec(lineEnd)?.[0];
  if (!found) return undefined;
  const owed = new Brackets(lineStart).owed.toReversed().join("");
  // Further brackets were opened on an earlier line. Further quotes end a docstring, which may span lines.
  const closers = owed && found.startsWith(owed) && !QUOTES.includes(found.charAt(owed.length)) ? owed : found;
  const inner = owed.lastIndexOf(closers);
  return inner < 0 ? undefined : { closers, depth: owed.length - inner, innermost: inner === 0 };
}
