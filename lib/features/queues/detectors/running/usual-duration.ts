import { formatDuration } from "../../../../model/duration";
import { countUpTo, merge, percentile, type Histogram } from "../../../../model/histogram";
import { sumOf } from "../../../../model/lists";
import { WRITE_TASK } from "../../../../model/sync";
import type { Tally } from "../../../../model/tally";
import type { Pass } from "../../../findings";
import type { RunningJob } from "./running-jobs";

const DAY_S = 86_400;
/** A bucket of the histogram stands for durations within a fifth of its own. */
const NEAR_TIMEOUT = 0.8;

export interface UsualDuration {
  /** The p99. */
  ms: number;
  runs: number;
}

type Attempts = Pick<Tally, "completed" | "failed" | "durations">;

/** "up to 4.2 s", or "under 1 ms" for a bound that would round to nothing. */
export function formatUsual({ ms }: UsualDuration): string {
  return ms < 1 ? "under 1 ms" : `up to ${formatDuration(ms)}`;
}

/**
 * A histogram holds the attempts that were killed or timed out too, and one bad night must not make hanging usual.
 * So it is cut off at the timeout, and then loses its longest attempts, one for each that neither completed nor failed.
 */
export function usualOf(rows: readonly Attempts[], timeoutMs: number): UsualDuration | undefined {
  const runs = sumOf(rows, (row) => row.completed);
  if (runs === 0) return undefined;
  const all = rows.reduce((sum, row) => merge(sum, row.durations), {} as Histogram);
  const count = (histogram: Histogram): number => countUpTo(histogram, Infinity);
  const isInTime = (bucket: string): boolean =>
    (percentile({ [bucket]: 1 }, 1) ?? 0) < timeoutMs * NEAR_TIMEOUT;
  const inTime = Object.fromEntries(Object.entries(all).filter(([bucket]) => isInTime(bucket)));
  const cutShort = count(all) - sumOf(rows, (row) => row.completed + row.failed);
  const kept = Math.max(runs, count(inTime) - cutShort);
  const ms = kept <= count(inTime) ? percentile(inTime, (0.99 * kept) / count(inTime)) : undefined;
  return { runs, ms: ms ?? percentile(all, (0.99 * runs) / count(all)) ?? 0 };
}

/** From five weeks of rollups, or from the last two days if the task has become slower. A write goes by its sync rule. */
export async function readUsual(
  { sql, settings }: Pass,
  jobs: readonly RunningJob[],
): Promise<(job: RunningJob) => UsualDuration | undefined> {
  if (jobs.length === 0) return () => undefined;
  const tasks = [...new Set(jobs.map(({ task }) => task))];
  const rules = [...new Set(jobs.flatMap(({ task, rule }) => (task === WRITE_TASK && rule) || []))];
  const rows = await sql<(Attempts & { queue: string; task: string; rule: string; recent: boolean })[]>`
    select queue, task, rule, completed::float8, failed::float8, durations, at > now() - interval '2 days' as recent
    from (
      select at, queue, task, rule, completed, failed, durations from signalbox.task_rollup
      where seconds = ${DAY_S}::int and at > now() - interval '35 days'
      union all
      select at, queue, task, rule, completed, failed, durations from signalbox.task_stat where not folded) tallies
    where task = any (${tasks}::text[]) or queue = '' and rule = any (${rules}::text[])`;

  const known = new Map<string, UsualDuration | undefined>();
  return ({ task, rule }) => {
    const sync = task === WRITE_TASK && rule;
    const key = sync ? `rule ${rule}` : `task ${task}`;
    if (!known.has(key)) {
      const own = rows.filter((row) => (sync ? row.queue === "" && row.rule === rule : row.task === task));
      const timeoutMs = settings.tasks.get(own[0]?.task ?? task)?.timeout ?? Infinity;
      const recent = own.filter((row) => row.recent);
      const [ever, lately] = [usualOf(own, timeoutMs), usualOf(recent, timeoutMs)];
      known.set(key, ever && { ...ever, ms: Math.max(ever.ms, lately?.ms ?? 0) });
    }
    return known.get(key);
  };
}
