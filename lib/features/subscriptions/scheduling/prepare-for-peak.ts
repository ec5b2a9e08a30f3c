import type { ChoreContext } from "../../../engine/node/node-part";
import { SEND_TASK } from "../../../model/config/config";
import { monotonic } from "../../../runtime/clock";
import { reportJob } from "../../reports";
import { deliveriesEach } from "../for-each/row-sql";
import { nextOccurrence } from "../model/cron/cron";
import { TIMING_COLUMNS, withCalendars, type StoredTiming } from "./read-timing";

/** Time for a worker to start, and less than it keeps an idle connection. */
const AHEAD_MS = 3500;
const LOOK_EVERY_MS = 1500;
/** Fewer deliveries are not worth a second worker. */
const LEAST = 20;
const SAMPLE = 1000;

interface Coming extends StoredTiming {
  task: string;
  dueAt: Date;
  count: number;
}

/**
 * Returns what to call with the time until the next subscription is due. If many are due soon, it has the workers
 * ready that will render and send them. Starting those takes longer than hundreds of small deliveries do.
 */
export function watchForPeaks({ sql, settings, prepare }: ChoreContext): (dueInMs: number) => Promise<void> {
  let lookedAt = -Infinity;
  return async (dueInMs) => {
    if (dueInMs <= 0 || dueInMs > AHEAD_MS || monotonic() - lookedAt < LOOK_EVERY_MS) return;
    lookedAt = monotonic();
    const coming = await sql<Coming[]>`
      select ${reportJob(sql, sql`s.task`).task} as task, ${sql.unsafe(TIMING_COLUMNS)}, next_due_at as "dueAt", sum(${deliveriesEach(sql)})::integer as count from (
        select * from signalbox.subscription
        where next_due_at > now() and next_due_at <= now() + ${AHEAD_MS}::integer * interval '1 ms'
        order by next_due_at limit ${SAMPLE}::integer) s
      where not declared and offset_ms < 1000 and problem is null group by 1, 2, 3, 4, 5, 6, 7, 8, 9`;
    if (coming.reduce((sum, { count }) => sum + count, 0) < LEAST) return;
    for (const task of new Set([...coming.map((each) => each.task), SEND_TASK])) {
      const queue = settings().tasks.get(task)?.queue;
      if (queue !== undefined) prepare({ queue, task });
    }
    for (const schedule of await withCalendars(sql, coming)) {
      try {
        // The answer is remembered.
        nextOccurrence(schedule, schedule.dueAt);
      } catch {
        // The scheduler will record that it cannot be read.
      }
    }
  };
}
