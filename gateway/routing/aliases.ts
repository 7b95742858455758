/** Pools, each with its weight. */
export type Split = Map<string, number>;

/** Reads `fast=small; default=main:90,trial:10`. */
export function parseAliases(text: string): Map<string, Split> {
  const entries = text.split(/[;\n]/).filter((entry) => entry.trim() !== "");
  const aliases = new Map(entries.map(parseAlias));
  if (aliases.size < entries.length) throw new Error("An alias is named twice.");
  return aliases;
}

function parseAlias(entry: string): [string, Split] {
  const malformed = new Error(`"${entry.trim()}" is neither NAME=POOL nor NAME=POOL:WEIGHT,POOL:WEIGHT.`);
  const [, name, pools] = /^\s*([^=\s][^=]*?)\s*=([^=]+)$/.exec(entry) ?? [];
  if (name === undefined || pools === undefined) throw malformed;
  const sides = pools.split(",").map((side): [string, number] => {
    const [, pool, weight = "1"] = /^\s*([^:\s]+)\s*(?::\s*(\d+)%?\s*)?$/.exec(side) ?? [];
    if (pool === undefined) throw malformed;
    return [pool, Number(weight)];
  });
  const split = new Map(sides.filter(([, weight]) => weight > 0));
  if (split.size === 0) throw new Error(`"${entry.trim()}" gives no pool a weight.`);
  return [name, split];
}
