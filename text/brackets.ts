const CLOSER_OF: Record<string, string> = { "(": ")", "[": "]", "{": "}", '"': '"', "'": "'", "`": "`" };
const QUOTES = "\"'`";
const LEADING_CLOSERS = /^[)\]}"'`]+/;

/** Follows the open brackets and quotes of code in any language, one character at a time. */
export class Brackets {
  /** The closers still owed, innermost last. */
  readonly owed: string[] = [];
  #escaped = false;

  constructor(start: string) {
    for (const character of start) this.read(character);
  }

  read(character: string): void {
    const innermost = this.owed.at(-1);
    const quoted = innermost !== undefined && QUOTES.includes(innermost);
    const closer = CLOSER_OF[character];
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
  const closers = LEADING_CLOSERS.exec(lineEnd)?.[0];
  if (!closers) return undefined;
  const owed = new Brackets(lineStart).owed.toReversed().join("");
  const inner = owed.lastIndexOf(closers);
  return inner < 0 ? undefined : { closers, depth: owed.length - inner, innermost: inner === 0 };
}
