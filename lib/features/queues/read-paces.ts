import type { Queryable } from "../../../db/connection";
import { TASK_STAT_SECONDS } from "../../../db/schema/rollups";
import { selectJobs, type BacklogPart } from "../../engine/store";

const LONG_JOB_MS = 30_000;
/** A task has halted when each of its running jobs has taken this long, and this many times its mean. */
const HALTED_MS = 5000;
const HALTED_TIMES = 10;

/** How one task's jobs have gone in one queue. */
export interface Pace {
  queue: string;
  task: string;
  /** Attempts that ended by themselves, over the last minute. */
  perSecond: number | null;
  /** Over the last hour. */
  meanMs: number | null;
  running: number | null;
  youngestMs: number | null;
}

/** For the queues in which jobs wait. */
export async function readPaces(sql: Queryable, backlog: readonly BacklogPart[]): Promise<Pace[]> {
  const queues = [...new Set(backlog.flatMap(({ queue, state }) => (state === "running" ? [] : queue)))];
  if (queues.length === 0) return [];
  return sql<Pace[]>`
    select * from (
      select queue, task, sum(completed + failed) /
        greatest(date_part('epoch', now() - min(at)), ${TASK_STAT_SECONDS / 2}::float8) as "perSecond"
      from signalbox.task_stat
      where at > now() - interval '1 minute' and completed + failed > 0 and queue = any (${queues}::text[])
      group by queue, task) as rate
    full join (
      select queue, task, sum(busy_ms) / sum(completed + failed) as "meanMs" from signalbox.task_stat
      where at > now() - interval '1 hour' and completed > 0 and killed = 0 and queue = any (${queues}::text[])
      group by queue, task) as mean using (queue, task)
    full join (
      select queue, task, count(*)::int as running, date_part('epoch', now() - max(started_at)) * 1000 as "youngestMs"
      from (${selectJobs(sql, { state: "running" })}) j group by queue, task) as held using (queue, task)`;
}

/** Jobs a second, 0 if the task has halted, or undefined if none of its jobs has run to judge by. */
function rateOf({ perSecond, meanMs, running, youngestMs }: Pace): number | undefined {
  if (!running) return perSecond ?? undefined;
  if ((youngestMs ?? 0) > Math.max(HALTED_MS, HALTED_TIMES * (meanMs ?? 0))) return 0;
  // Long jobs may see a minute pass with none ending.
  return perSecond ?? (meanMs !== null && meanMs >= LONG_JOB_MS ? (running * 1000) / meanMs : 0);
}

/**
 * The rate at which a queue's backlog drains, which is set by the task that will take longest. What other tasks get
 * done beside it, on burst workers say, does not shorten that. `parts` are the queue's own.
 */
export function drainRate(parts: readonly BacklogPart[], paces: readonly Pace[], queueRate: number): number {
  const waiting = new Map<string, number>();
  for (const { task, state, count } of parts) {
    if (state !== "running") waiting.set(task, (waiting.get(task) ?? 0) + count);
  }
  const own = paces.filter(({ queue }) => queue === parts[0]?.queue);
  const total = [...waiting.values()].reduce((sum, count) => sum + count, 0);
  const fallback = queueRate || own.reduce((sum, pace) => sum + (rateOf(pace) ?? 0), 0);
  const seconds = [...waiting].map(([task, count]) => {
    const pace = own.find((each) => each.task === task);
    return count / ((pace && rateOf(pace)) ?? fallback);
  });
  return total && total / Math.max(...seconds);
}
