import type { Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { messageOf } from "../../../model/errors";
import { startDeliveries } from "../deliveries/start-deliveries";
import { movedFrom, nextOccurrence } from "../model/cron/cron";
import { planOccurrences, type DueSchedule, type OccurrencePlan } from "./plan-occurrences";
import { TIMING_COLUMNS, withCalendars, type StoredTiming, type WithCalendar } from "./read-timing";

type DueRow = DueSchedule & StoredTiming & { id: string };

const OCCURRENCES_PER_BATCH = 2000;

// These are read in a statement after the one that took the locks, so that they include the deliveries
// that the previous holder of a lock recorded.
function readDue(tx: Queryable, ids: readonly string[], now: Date): Promise<DueRow[]> {
  return tx<DueRow[]>`
    select id, ${tx.unsafe(TIMING_COLUMNS)}, next_due_at as "nextDueAt", catch_up as "catchUp", skip_overlap as "skipOverlap",
      skip_overlap and exists (
        select from signalbox.delivery d
        where d.state = 'pending' and d.in_turn in (true, false) and d.subscription_id = s.id
          and d.cause is null offset 0
      ) as unfinished,
      catch_up = 'all' and exists (
        select from signalbox.delivery d
        where d.state = 'pending' and d.in_turn and d.subscription_id = s.id and d.origin = 'catch-up' offset 0
      ) as "catchingUp"
    from signalbox.subscription s where id = any(${ids}::bigint[]) and next_due_at <= ${now}::timestamptz`;
}

/** A schedule that cannot be read stops, with a failed delivery to say so. The others go on. */
function planFor(
  row: WithCalendar<DueRow>,
  now: Date,
  limit: number,
): OccurrencePlan & { problem: string | null } {
  try {
    const plan = planOccurrences(row, (after) => nextOccurrence(row, after), now, limit);
    for (const each of plan.occurrences) each.movedFrom = movedFrom(row, each.dueAt) ?? undefined;
    return { problem: null, ...plan };
  } catch (thrown) {
    const error = `Its schedule cannot be read, so it has stopped: ${messageOf(thrown)}`;
    const failed = { origin: "schedule", state: "failed", inBacklog: false, cause: "bad-schedule" } as const;
    return { problem: error, nextDueAt: null, occurrences: [{ ...failed, dueAt: row.nextDueAt, error }] };
  }
}

/**
 * Records a bounded batch of what these subscriptions have due at `now`, enqueues its jobs and advances the
 * schedules. The caller's transaction holds their rows locked. Returns whether any is still behind.
 */
export async function recordOccurrences(tx: Queryable, ids: readonly string[], now: Date): Promise<boolean> {
  const due = await withCalendars(tx, await readDue(tx, ids, now));
  if (due.length === 0) return false;
  const share = Math.ceil(OCCURRENCES_PER_BATCH / due.length);
  const plans = due.map((row) => ({ id: row.id, ...planFor(row, now, share) }));
  const occurrences = plans.flatMap(({ id, occurrences }) => occurrences.map((each) => ({ id, ...each })));
  const advances = plans.map(({ id, nextDueAt, problem }) => ({ id, nextDueAt, problem }));

  const recorded = await tx<{ id: string; starts: boolean }[]>`
    with advanced as (
      update signalbox.subscription s set next_due_at = a."nextDueAt", problem = a.problem
      from json_to_recordset(${JSON.stringify(advances)}::text::json) a(id bigint, "nextDueAt" timestamptz, problem text)
      where s.id = a.id and s.id = any(${ids}::bigint[])
      returning s.id, s.name, s.offset_ms + s.deadline_ms as late_after_ms
    )
    insert into signalbox.delivery
      (subscription_id, name, due_at, moved_from, late_at, origin, state, in_turn, cause, error, finished_at)
    select s.id, s.name, o."dueAt", o."movedFrom", o."dueAt" + s.late_after_ms * interval '1 millisecond',
           o.origin, o.state, o."inBacklog", o.cause, o.error, case when o.state <> 'pending' then now() end
    from json_to_recordset(${JSON.stringify(occurrences)}::text::json)
      o(id bigint, "dueAt" timestamptz, "movedFrom" timestamptz, origin text, state text, "inBacklog" boolean, cause text, error text)
    join advanced s using (id)
    order by o."dueAt", s.id
    -- A backfill may have come first.
    on conflict (subscription_id, due_at, row_number) do nothing
    returning id, state = 'pending' and not in_turn as starts`;
  const starting = recorded.filter(({ starts }) => starts).map(({ id }) => id);
  await startDeliveries(tx, starting);
  await notify(tx, "changes");
  return plans.some(({ nextDueAt }) => nextDueAt !== null && nextDueAt <= now);
}

/**
 * Locks these subscriptions, records all that they have due, and returns the time up to which that holds. It comes
 * before a pause, a delete or a new schedule, which would otherwise erase what fell due while no node ran.
 */
export async function recordAllDue(tx: Queryable, ids: readonly string[]): Promise<Date> {
  await tx`select from signalbox.subscription where id = any(${ids}::bigint[]) for no key update`;
  const now = await databaseTime(tx);
  while (ids.length > 0 && (await recordOccurrences(tx, ids, now)));
  return now;
}

export async function databaseTime(sql: Queryable): Promise<Date> {
  const [{ now }] = await sql<[{ now: Date }]>`select clock_timestamp() as now`;
  return now;
}
