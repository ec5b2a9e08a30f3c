import { formatCount } from "../../lib/model/text/words";

/** A rate or mean, with as many decimals as its size deserves: "0.25", "4.2", "1,200". */
export function formatRate(rate: number): string {
  return formatCount(Number(rate.toFixed(rate < 1 ? 2 : rate < 100 ? 1 : 0)));
}

/** "pool-full" becomes "Pool full". */
export function sentenceCase(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1).replaceAll(/[-_]/g, " ");
}
