import { sumOf } from "../../../model/lists";

/** What a worker added between two checks, and the jobs that it ran meanwhile. */
export interface Interval {
  bytes: number;
  jobs: readonly (readonly [task: string, count: number])[];
}

export interface Fit {
  /** Bytes a job, none below 0. */
  perJob: Map<string, number>;
  /** What it leaves unexplained. Only fits of the same intervals can be compared by it. */
  residual: number;
}

const MOST_SWEEPS = 3000;
const SETTLED_BYTES = 1;

export const predict = (perJob: Fit["perJob"], { jobs }: Pick<Interval, "jobs">): number =>
  sumOf(jobs, ([task, count]) => count * (perJob.get(task) ?? 0));

/** An interval of many jobs is the less exact. */
const weightOf = ({ jobs }: Interval): number =>
  1 /
  Math.max(
    1,
    sumOf(jobs, ([, count]) => count),
  );

/** What a job of each of `tasks` must leave behind, for their sums to be the intervals': least squares, a task at a time. */
export function fitPerJob(intervals: readonly Interval[], tasks: readonly string[]): Fit {
  const columns = new Map(tasks.map((task, at) => [task, at]));
  const size = tasks.length;
  const [products, targets, bytes] = [
    new Float64Array(size * size),
    new Float64Array(size),
    new Float64Array(size),
  ];
  for (const interval of intervals) {
    const weight = weightOf(interval);
    const own = interval.jobs.flatMap(([task, count]) =>
      columns.has(task) ? { at: columns.get(task) as number, count } : [],
    );
    for (const { at, count } of own) {
      targets[at] = (targets[at] as number) + weight * count * interval.bytes;
      for (const other of own)
        products[at * size + other.at] =
          (products[at * size + other.at] as number) + weight * count * other.count;
    }
  }

  for (let [sweep, moved] = [0, Infinity]; sweep < MOST_SWEEPS && moved > SETTLED_BYTES; sweep++) {
    moved = 0;
    for (let at = 0; at < size; at++) {
      let left = targets[at] as number;
      for (let other = 0; other < size; other++)
        left -= (products[at * size + other] as number) * (bytes[other] as number);
      const before = bytes[at] as number;
      bytes[at] = Math.max(0, before + left / (products[at * size + at] || 1));
      moved = Math.max(moved, Math.abs((bytes[at] as number) - before));
    }
  }
  const perJob = new Map(tasks.map((task, at) => [task, bytes[at] as number]));
  const residual = sumOf(intervals, (each) => weightOf(each) * (each.bytes - predict(perJob, each)) ** 2);
  return { perJob, residual };
}
