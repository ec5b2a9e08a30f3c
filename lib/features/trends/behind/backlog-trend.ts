import { sumOf } from "../../../model/lists";
import { isAboveTrough, troughGrowthPerSecond, withTrough, type Point } from "./troughs";

/** How a backlog has gone. Both are the oldest first. */
export interface Course {
  points: Point[];
  troughs: Point[];
}

/** How many points a window has. */
export const POINTS = 20;
const QUARTERS = 4;
/** Of the whole rise, each quarter must add this much. An even one adds a third, and a batch all at once. */
const LEAST_STEP = 0.15;
/** A backlog that grows by less than this share of what is done is as good as level. */
const LEAST_SHARE = 0.05;
const LEAST_JOBS = 10;

/** Adds a reading. Oldest first, as far back as the window needs, and the last is always the latest. */
function withPoint(points: readonly Point[], point: Point, windowMs: number): Point[] {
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
function growthPerSecond(points: readonly Point[], windowMs: number): number {
  const [[first = 0] = [], [now = 0, waiting = 0] = []] = [points[0], points.at(-1)];
  const from = Math.max(first, now - windowMs);
  return now > from ? (1000 * (waiting - levelAt(points, from))) / (now - from) : 0;
}

/** Whether it has grown all through the window. */
function hasGrownSteadily(points: readonly Point[], windowMs: number): boolean {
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

/** Jobs may come in bursts, so it has turned only once it is lower than at any time in the last quarter of the window. */
function isStillGrowing(points: readonly Point[], windowMs: number): boolean {
  const [now = 0, waiting = 0] = points.at(-1) ?? [];
  const from = now - windowMs / QUARTERS;
  const earlier = points.slice(0, -1).flatMap(([at, level]) => (at > from ? level : []));
  return waiting > Math.min(levelAt(points, from), ...earlier);
}

export function withReading({ points, troughs }: Course, reading: Point, windowMs: number): Course {
  const all = withPoint(points, reading, windowMs);
  return { points: all, troughs: withTrough(troughs, all, windowMs) };
}

/** Jobs a second by which it grows, if it does. Once its finding `isOpen`, that is so until it has turned. */
export function growthOf({ points, troughs }: Course, windowMs: number, isOpen: boolean): number | undefined {
  const isHeldUp = isAboveTrough(troughs, points.at(-1)?.[1] ?? 0);
  const byTroughs = isHeldUp ? troughGrowthPerSecond(troughs, windowMs) : 0;
  if (byTroughs > 0) return byTroughs;
  const grows = isOpen ? isHeldUp || isStillGrowing(points, windowMs) : hasGrownSteadily(points, windowMs);
  return grows ? Math.max(0, growthPerSecond(points, windowMs)) : undefined;
}

/** Whether that is more than chance gives, where about as many jobs come as go. */
export function isBeyondChance(
  { points }: Course,
  growth: number,
  endedPerSecond: number,
  windowMs: number,
): boolean {
  const ended = (endedPerSecond * windowMs) / 1000;
  return (
    growth >= LEAST_SHARE * endedPerSecond && (points.at(-1)?.[1] ?? 0) >= LEAST_JOBS + 4 * Math.sqrt(ended)
  );
}
