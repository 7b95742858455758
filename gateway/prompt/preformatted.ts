import type { FillIn } from "../inputs.ts";
import { readContextBlocks, startsWithBlocks } from "./context-blocks.ts";
import { readCodestralBlocks } from "./prefixed-context.ts";
import { WRITTEN_LAYOUTS, type WrittenLayout } from "./written-layouts.ts";

const START_TOKEN = /^(?:<s>|<bos>|<｜begin▁of▁sentence｜>)/;

interface Match {
  head: string;
  prefix: string;
  suffix: string;
}

/**
 * Many plugins write the markers into the prompt themselves, often another model's. This gives back what they meant,
 * if the prompt is a complete layout. The outermost one counts, so that markers inside it stay text.
 */
export function readPreformatted(prompt: string): FillIn | undefined {
  const text = prompt.replace(START_TOKEN, "");
  const [match] = WRITTEN_LAYOUTS.flatMap((layout) => matchLayout(text, layout) ?? []).sort(
    (a, b) => a.head.length - b.head.length,
  );
  if (!match) return undefined;
  // Continue puts Codestral's context files inside the layout, ahead of the prefix.
  const inside = text.startsWith("[SUFFIX]") && readCodestralBlocks(match.prefix);
  if (inside) return { ...inside, kind: "fill-in", suffix: match.suffix };
  const context = readContextBlocks(match.head);
  return { ...context, kind: "fill-in", prefix: context.prefix + match.prefix, suffix: match.suffix };
}

function matchLayout(text: string, { open, between, close, suffixFirst }: WrittenLayout): Match | undefined {
  if (!text.endsWith(close)) return undefined;
  const start = text.startsWith(open) ? 0 : findOpening(text, open, close !== "");
  if (start === undefined) return undefined;
  const inside = text.slice(start + open.length, text.length - close.length);
  const cut = findCut(inside, between, suffixFirst);
  if (cut === undefined) return undefined;
  const [first, second] = [inside.slice(0, cut), inside.slice(cut + between.length)];
  const [prefix, suffix] = suffixFirst ? [second, first] : [first, second];
  return { head: text.slice(0, start), prefix, suffix };
}

/** Context may come first, and may spell the marker too. The real one starts a line or follows a file marker. */
function findOpening(text: string, open: string, closed: boolean): number | undefined {
  if (closed) return after(text, "\n", open) ?? after(text, ">", open) ?? after(text, "", open);
  // Without a closing marker, source that only mentions the others would fit. twinny leaves a blank line.
  return startsWithBlocks(text) ? undefined : after(text, "\n\n", open);
}

/** Where source spells this marker too, nothing tells the two apart for sure. A cursor is mostly at a line's end. */
function findCut(inside: string, between: string, suffixFirst: boolean): number | undefined {
  const likeliest = suffixFirst
    ? after(inside, "\n", between)
    : (after(inside, "", `${between}\n`) ?? after(inside, "", `${between}\r\n`));
  return likeliest ?? after(inside, "", between);
}

/** The first place where `marker` follows `lead`. */
function after(text: string, lead: string, marker: string): number | undefined {
  const at = text.indexOf(lead + marker);
  return at < 0 ? undefined : at + lead.length;
}
