const counts = new Intl.NumberFormat("en-US");

/** "12,000", or "10,000+" for a count that the server stopped at. */
export function formatCount(count: number, capped = false): string {
  return `${counts.format(count)}${capped ? "+" : ""}`;
}

/** "1 job", "12 jobs". */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/** A rate or mean, with as many decimals as its size deserves: "0.25", "4.2", "1,200". */
export function formatRate(rate: number): string {
  return counts.format(Number(rate.toFixed(rate < 1 ? 2 : rate < 100 ? 1 : 0)));
}

/** "pool-full" becomes "Pool full". */
export function sentenceCase(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1).replaceAll(/[-_]/g, " ");
}
