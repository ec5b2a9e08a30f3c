import type { CheckedWorker } from "../../../engine/node/activity";
import type { MemoryCheck } from "../../../engine/protocol/worker-protocol";
import { groupBy } from "../../../model/group-by";
import { sumOf } from "../../../model/lists";
import type { Growth, MemoryReport } from "../model/memory";
import { fitPerJob, predict, type Fit, type Interval } from "./fit";

/** A worker's checks, oldest first. */
export interface Series extends CheckedWorker {
  checks: MemoryCheck[];
}

type Stretch = Interval & { from: number; to: number };

/** Only a worker's latest intervals are fitted, since an early one may be of a cache that has since filled. */
const FITTED = 24;
const MOST_TASKS = 48;
/** A task with this share of the growth is blamed for it. */
const BLAMED_SHARE = 0.25;
/** A fit without the task must leave this many times as much unexplained, or another task may be the one. */
const SURE_TIMES = 2;
const LEAST_STEPS = 3;
/** Growth for each job, in the later half against the earlier. A cache's falls as it fills. */
const STEADY = { least: 0.75, most: 2 };
/** Of what the latest jobs should have added. */
const STILL_GROWING = 0.3;
const TAIL_BYTES = 4 * 2 ** 20;
/** What the allocator may keep of freed Buffers: at most this, and this share of a worker's room. */
const SLACK = { bytes: 96 * 2 ** 20, share: 1 / 8 };
const STALE = { gaps: 4, leastMs: 10_000 };

/**
 * By the heap and Buffers, which are exact, unless most of the growth is outside them, as in a native library. A little
 * growth out there is only slack, which comes with the task that makes the most garbage.
 */
function intervalsOf({ checks, freshBytes, limitBytes }: Series): Stretch[] {
  const grown = (size: "heldBytes" | "rssBytes"): number =>
    (checks.at(-1)?.[size] ?? 0) - (checks[0]?.[size] ?? 0);
  const slack = Math.min(SLACK.bytes, SLACK.share * (limitBytes - freshBytes));
  const outside = grown("rssBytes") - grown("heldBytes");
  const size = outside > Math.max(slack, grown("heldBytes")) ? "rssBytes" : "heldBytes";
  return checks.slice(1).map((check, at) => {
    const before = checks[at] as MemoryCheck;
    return { bytes: check[size] - before[size], jobs: check.jobs, from: before.at, to: check.at };
  });
}

/** A worker lists its likeliest tasks first. */
function suspectsIn(intervals: readonly Interval[]): string[] {
  const mentions = intervals.flatMap(({ jobs }) =>
    jobs.map(([task], rank) => ({ task, weight: 1 / (1 + rank) })),
  );
  return groupBy(mentions, ({ task }) => task)
    .map((own) => ({ task: own[0].task, weight: sumOf(own, ({ weight }) => weight) }))
    .sort((a, b) => b.weight - a.weight)
    .slice(0, MOST_TASKS)
    .map(({ task }) => task);
}

/** The tasks that account for most of these intervals' growth, the largest first. */
function blamedIn(intervals: readonly Interval[], { perJob }: Fit): string[] {
  const total = sumOf(intervals, (each) => predict(perJob, each));
  return [...perJob]
    .map(([task, bytes]) => ({
      task,
      bytes: sumOf(intervals, (each) => predict(new Map([[task, bytes]]), each)),
    }))
    .sort((a, b) => b.bytes - a.bytes)
    .filter(
      ({ task, bytes }, rank) => task !== "" && bytes > 0 && (rank === 0 || bytes >= BLAMED_SHARE * total),
    )
    .map(({ task }) => task);
}

/** The longest run of the latest intervals in which each job has left about as much as the one before. */
function steadyRun(intervals: readonly Stretch[], { perJob }: Fit): Stretch[] {
  const due = intervals.map((each) => predict(perJob, each));
  const dueIn = (from: number, to?: number): number => sumOf(due.slice(from, to), (bytes) => bytes);
  const paceIn = (from: number, to?: number): number =>
    sumOf(intervals.slice(from, to), ({ bytes }) => bytes) / dueIn(from, to);
  const tail = due.findLastIndex((_, at) => dueIn(at) >= TAIL_BYTES);
  if (tail < 0 || paceIn(tail) < STILL_GROWING) return [];
  for (let from = 0; from <= intervals.length - LEAST_STEPS; from++) {
    const middle = Math.max(
      from + 1,
      due.findLastIndex((_, at) => dueIn(at) >= dueIn(from) / 2),
    );
    const change = paceIn(middle) / paceIn(from, middle);
    // Its start must be growth too, or a long calm before it would count as part.
    const starts =
      (intervals[from] as Stretch).bytes >= STILL_GROWING * (due[from] as number) &&
      (due[from] as number) > 0;
    if (starts && change >= STEADY.least && change <= STEADY.most) return intervals.slice(from);
  }
  return [];
}

/** Which of a node's workers grow steadily, and with which task's jobs. */
export function judgeGrowth(workers: readonly Series[]): MemoryReport {
  const all = workers.map((series) => ({ series, intervals: intervalsOf(series) }));
  const latest = all.flatMap(({ intervals }) => intervals.slice(-FITTED));
  const suspects = suspectsIn(latest);
  const fit = fitPerJob(latest, suspects);

  const rivals = new Map<string, string[]>();
  function rivalsOf(task: string): string[] {
    if (!rivals.has(task)) {
      const without = fitPerJob(
        latest,
        suspects.filter((other) => other !== task),
      );
      const isSure = without.residual > SURE_TIMES * fit.residual + TAIL_BYTES;
      rivals.set(task, isSure ? [] : blamedIn(latest, without));
    }
    return rivals.get(task) as string[];
  }

  const growing = all.flatMap(({ series, intervals }): Growth[] => {
    const run = steadyRun(intervals, fit);
    const [first, last] = [run[0], series.checks.at(-1)];
    if (!first || !last) return [];
    const { name: worker, freshBytes, limitBytes, spareBytes } = series;
    const gapMs = Math.max(...run.map(({ from, to }) => to - from));
    return blamedIn(run.slice(-FITTED), fit).map((task) => ({
      task,
      or: rivalsOf(task),
      perJobBytes: Math.round(fit.perJob.get(task) ?? 0),
      worker,
      since: first.from,
      at: last.at,
      staleAt: last.at + Math.max(STALE.leastMs, STALE.gaps * gapMs),
      grownBytes: sumOf(run, ({ bytes }) => bytes),
      sizeBytes: last.rssBytes,
      freshBytes,
      limitBytes,
      // JSON has no infinity.
      spareBytes: Math.min(spareBytes, Number.MAX_SAFE_INTEGER),
    }));
  });
  return {
    growing,
    perJob: [...fit.perJob].flatMap(([task, bytes]) => (task ? [[task, Math.round(bytes)]] : [])),
  };
}
