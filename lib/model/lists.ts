export function sumOf<Item>(items: readonly Item[], valueOf: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + valueOf(item), 0);
}

/** For a list whose items are written as `condition && item`. */
export function compact<Item>(items: readonly (Item | false | "" | null | undefined)[]): Item[] {
  return items.filter((item): item is Item => Boolean(item));
}
