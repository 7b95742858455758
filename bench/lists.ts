export const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

export const inGroups = <T>(items: readonly T[], size: number): T[][] =>
  range(Math.ceil(items.length / size)).map((group) => items.slice(group * size, (group + 1) * size));

/** The item at `index`, starting over past the end. */
export function cycle<T>(items: readonly T[], index: number): T {
  const item = items[index % items.length];
  if (item === undefined) throw new Error("there is nothing to choose from");
  return item;
}

export async function inTurn<T, R>(items: readonly T[], run: (item: T, index: number) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (const [index, item] of items.entries()) results.push(await run(item, index));
  return results;
}
