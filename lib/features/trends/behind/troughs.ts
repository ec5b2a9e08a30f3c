// A backlog that a cron feeds falls between its bursts. Its trend is that of its troughs, just before each burst.

/** How many jobs waited at a moment. */
export type Point = [at: number, waiting: number];

const TROUGHS = 3;
/** A fall that lasts this share of the window is a gap between bursts. */
const GAP_SHARE = 1 / 8;

/** Call it with each new point, which is the last of `points`. */
export function withTrough(troughs: readonly Point[], points: readonly Point[], windowMs: number): Point[] {
  const [before, latest] = points.slice(-2);
  if (!before || !latest || latest[1] <= before[1] || troughs.at(-1)?.[0] === before[0]) return [...troughs];
  const top = points.slice(0, -1).findLast(([, level], at) => level > (points[at - 1]?.[1] ?? -1));
  const isGap = top && before[0] - top[0] >= GAP_SHARE * windowMs;
  const all = isGap ? [...troughs, before] : [...troughs];
  const first = all.findLastIndex(([at]) => at <= (all.at(-1)?.[0] ?? 0) - windowMs);
  return all.slice(Math.max(0, Math.min(first, all.length - TROUGHS)));
}

/** Whether the backlog has yet to come down to its last trough, which was above the one before. */
export function isAboveTrough(troughs: readonly Point[], waiting: number): boolean {
  const [before, last] = troughs.slice(-2);
  return before !== undefined && last !== undefined && last[1] > before[1] && waiting > last[1];
}

/** Jobs a second by which the troughs have risen, each above the last and for a window at least, or else 0. */
export function troughGrowthPerSecond(troughs: readonly Point[], windowMs: number): number {
  const [first, last] = [troughs[0], troughs.at(-1)];
  if (!first || !last || troughs.length < TROUGHS || last[0] - first[0] < windowMs) return 0;
  const haveRisen = troughs.every(([, level], at) => level > (troughs[at - 1]?.[1] ?? -1));
  return haveRisen ? (1000 * (last[1] - first[1])) / (last[0] - first[0]) : 0;
}
