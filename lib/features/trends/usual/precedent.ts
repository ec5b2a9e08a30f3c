import type { Queryable } from "../../../../db/connection";
import { readSlowCounts, type SlowCount } from "../../look-back";
import type { Spell } from "./spells";

const MINUTE_MS = 60_000;
const HOUR_MS = 3_600_000;
const WEEK_MS = 7 * 24 * HOUR_MS;
/** Of the week's hours, so many with the most slow runs are read by the minute, and so many with the largest share. */
const HOURS_READ = 8;

/** How far a slow stretch went. */
export interface Extent {
  ms: number;
  runs: number;
}

interface Search {
  task: string;
  /** A run that takes longer is slow. */
  slowMs: number;
  before: number;
  /** A stretch that lasted longer did not pass, but was how the task ran in those days. */
  longestMs: number;
  spells: readonly Spell[];
}

function likeliest(hours: readonly SlowCount[]): number[] {
  const most = (by: (hour: SlowCount) => number): number[] =>
    hours
      .filter(({ slow }) => slow > 0)
      .sort((a, b) => by(b) - by(a))
      .slice(0, HOURS_READ)
      .map(({ at }) => at);
  return [...new Set([...most(({ slow }) => slow), ...most(({ slow, runs }) => slow / runs)])];
}

/**
 * The furthest that the task has been this slow in the week before, and then got better with no finding. That is how a
 * cold cache shows, or a run of large jobs. Slow runs that come singly among quick ones make no stretch.
 */
export async function readPrecedent(sql: Queryable, search: Search): Promise<Extent> {
  const { task, slowMs, before, longestMs, spells } = search;
  const latest = before - (before % HOUR_MS);
  const week = Array.from({ length: WEEK_MS / HOUR_MS + 1 }, (_, n) => latest - n * HOUR_MS);
  const hours = likeliest(await readSlowCounts(sql, { task, stepMs: HOUR_MS, times: week }, slowMs));
  const times = hours
    .flatMap((hour) => Array.from({ length: 60 }, (_, n) => hour + n * MINUTE_MS))
    .filter((at) => at + MINUTE_MS <= before);
  const isReported = (at: number): boolean =>
    spells.some(({ since, until }) => at + MINUTE_MS > since && at < (until ?? since));

  const furthest = { ms: 0, runs: 0 };
  let stretch: { from: number; to: number; runs: number } | undefined;
  for (const { at, runs, slow } of await readSlowCounts(sql, { task, stepMs: MINUTE_MS, times }, slowMs)) {
    if (isReported(at) || (stretch && at - stretch.to >= HOUR_MS)) stretch = undefined;
    if (isReported(at)) continue;
    if (slow > runs / 2) {
      stretch = { from: stretch?.from ?? at, to: at + MINUTE_MS, runs: (stretch?.runs ?? 0) + runs };
      continue;
    }
    if (stretch && stretch.to - stretch.from < longestMs) {
      furthest.ms = Math.max(furthest.ms, stretch.to - stretch.from);
      furthest.runs = Math.max(furthest.runs, stretch.runs);
    }
    stretch = undefined;
  }
  return furthest;
}
