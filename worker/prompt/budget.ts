/** How the context is shared out. It never depends on the request, so that one part cannot move another. */
export interface Budget {
  contextTokens: number;
  /** The code above the typed lines keeps between `least` and `most` tokens. */
  above: { least: number; most: number };
  belowTokens: number;
  /** For context files and their header. */
  filesTokens: number;
}

/** The more room the start of the window has to choose from, the longer it holds still. */
const SLACK = 0.25;

export function budgetFor(
  contextTokens: number,
  { prefixTokens, suffixTokens }: { prefixTokens: number; suffixTokens: number },
  stillWindows: boolean,
): Budget {
  const share = (part: number) => Math.floor(contextTokens * part);
  const least = Math.min(prefixTokens, share(3 / 8));
  const most = stillWindows ? Math.min(Math.round(least * (1 + SLACK)), share(1 / 2)) : least;
  const belowTokens = Math.min(suffixTokens, share(1 / 8));
  // An eighth stays free for the typed lines and the answer.
  return { contextTokens, above: { least, most }, belowTokens, filesTokens: share(7 / 8) - most - belowTokens };
}
