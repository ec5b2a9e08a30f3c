import { sumOf } from "../../../model/lists";

/** How many jobs waited at a moment. */
export type Point = [at: number, waiting: number];

/** How many points a window has. */
export const POINTS = 20;
const QUARTERS = 4;
/** Of the whole rise, each quarter must add this much. An even one adds a third, and a batch all at once. */
const LEAST_STEP = 0.15;
/** A backlog that grows by less than this share of what is done is as good as level. */
const LEAST_SHARE = 0.05;
const LEAST_JOBS = 10;

/** Adds a reading. Oldest first, as far back as the window needs, and the last is always the latest. */
export function withPoint(points: readonly Point[], point: Point, windowMs: number): Point[] {
  const [before, last] = points.slice(-2);
  const kept = before && last && last[0] - before[0] < windowMs / POINTS ? points.slice(0, -1) : points;
  const first = kept.findLastIndex(([at]) => at <= point[0] - windowMs);
  return [...kept.slice(Math.max(0, first)), point];
}

function levelAt(points: readonly Point[], time: number): number {
  const next = points.findIndex(([at]) => at >= time);
  const [to, waiting] = points.at(next) ?? [time, 0];
  const [from, before] = points[next - 1] ?? [to, waiting];
  return to === from ? waiting : before + ((waiting - before) * (time - from)) / (to - from);
}

/** Jobs a second by which it has grown over the window, or over as much of that as it has been seen. */
export function growthPerSecond(points: readonly Point[], windowMs: number): number {
  const [[first = 0] = [], [now = 0, waiting = 0] = []] = [points[0], points.at(-1)];
  const from = Math.max(first, now - windowMs);
  return now > from ? (1000 * (waiting - levelAt(points, from))) / (now - from) : 0;
}

/** Whether it has grown all through the window. */
export function hasGrownSteadily(points: readonly Point[], windowMs: number): boolean {
  const [[first = 0] = [], [now = 0] = []] = [points[0], points.at(-1)];
  if (now - first < windowMs || !isStillGrowing(points, windowMs)) return false;
  const levels = Array.from({ length: POINTS }, (_, at) =>
    levelAt(points, now - windowMs + (windowMs * (at + 0.5)) / POINTS),
  );
  const size = POINTS / QUARTERS;
  const sums = Array.from({ length: QUARTERS }, (_, at) =>
    sumOf(levels.slice(at * size, (at + 1) * size), (level) => level),
  );
  const steps = sums.slice(1).map((sum, at) => sum - (sums[at] as number));
  const rise = sumOf(steps, (step) => step);
  return rise > 0 && steps.every((step) => step >= LEAST_STEP * rise);
}

/** Whether that is more than chance gives, where about as many jobs come as go. */
export function isBeyondChance(points: readonly Point[], endedPerSecond: number, windowMs: number): boolean {
  const ended = (endedPerSecond * windowMs) / 1000;
  const waiting = points.at(-1)?.[1] ?? 0;
  return (
    growthPerSecond(points, windowMs) >= LEAST_SHARE * endedPerSecond &&
    waiting >= LEAST_JOBS + 4 * Math.sqrt(ended)
  );
}

/** Jobs may come in bursts, so it has turned only once it is lower than at any time in the last quarter of the window. */
export function isStillGrowing(points: readonly Point[], windowMs: number): boolean {
  const [now = 0, waiting = 0] = points.at(-1) ?? [];
  const from = now - windowMs / QUARTERS;
  const earlier = points.slice(0, -1).flatMap(([at, level]) => (at > from ? level : []));
  return waiting > Math.min(levelAt(points, from), ...earlier);
}
