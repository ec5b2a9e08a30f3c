import { formatRate } from "../ui";

/** A share from 0 to 1. One failure in a million is not none. */
export function formatShare(share: number): string {
  return share > 0 && share < 0.0001 ? "< 0.01%" : `${formatRate(share * 100)}%`;
}

/** A rate or a mean, which may be too small for two decimals. */
export function formatSmall(value: number): string {
  return value > 0 && value < 0.01 ? "< 0.01" : formatRate(value);
}
