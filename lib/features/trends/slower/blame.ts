import type { Some } from "../../../model/group-by";
import { sumOf } from "../../../model/lists";
import type { Tally } from "../../../model/tally";
import { PART } from "../../../model/time-parts";
import { meanPartsOf } from "../time-spent";

/** A part of an attempt's time that has grown. */
export interface Blame {
  /** As in `Tally.spent`. */
  key: string;
  /** Of all the extra time. */
  share: number;
  /** In an average attempt. */
  ms: number;
  usualMs: number;
}

/** The parts that took the extra time, the largest first. Undefined until a slow run has been measured. */
export function blamesOf(recent: Tally, usual: Tally): Some<Blame> | undefined {
  const before = meanPartsOf(usual);
  const grown = [...meanPartsOf(recent)]
    .map(([key, ms]) => ({ key, ms, usualMs: before.get(key) ?? 0 }))
    .filter(({ ms, usualMs }) => ms > usualMs);
  const extraMs = sumOf(grown, ({ ms, usualMs }) => ms - usualMs);
  const [first, ...rest] = grown
    .map((part) => ({ ...part, share: (part.ms - part.usualMs) / extraMs }))
    .sort((a, b) => b.share - a.share);
  return first && [first, ...rest];
}

const CROWDING: string[] = [PART.blocked, PART.neighbours, PART.connection];

export function isCrowded(blames: readonly Blame[]): boolean {
  return sumOf(blames, ({ key, share }) => (CROWDING.includes(key) ? share : 0)) >= 0.5;
}
