import { sql, type SQL } from "drizzle-orm";
import { IS_DROPPED } from "../saving/dropped-schedules";

// An occurrence is recorded when it falls due, and may then wait up to a day for its place in the spread. So the next
// run is that of a pending delivery, if there is one, and otherwise that of the next due time.
//
// At a peak the planner still believes that next to no delivery is pending, and would gladly read all of them once
// for each subscription. Neither query here leaves it that choice.

const RUNS = sql.raw(`subscription.paused_at is null and not ${IS_DROPPED}`);
const OFFSET = sql.raw("subscription.offset_ms * interval '1 ms'");
const WAITS = sql.raw("d.state = 'pending' and d.origin = 'schedule' and d.reruns = 0");

/** For a row of `subscription`. Null if it does not run. */
export const NEXT_RUN: SQL = sql`case when ${RUNS} then
  ${OFFSET} + least(subscription.next_due_at, case when subscription.offset_ms > 0 then (
    select min(d.due_at) from (
      select due_at, state, origin, reruns from signalbox.delivery
      where subscription_id = subscription.id and due_at > now() - ${OFFSET} offset 0) d
    where ${WAITS}) end) end`;

export interface RunCursor {
  nextRunAt: Date | null;
  id: string;
}

/** The ids of the subscriptions that run soonest after a place in that order. Those that do not run come last. */
export function soonestIds(matching: SQL | undefined, after: RunCursor | undefined, limit: number): SQL {
  const where = matching ?? sql`true`;
  const time = after?.nextRunAt?.toISOString() ?? "infinity";
  return sql`array(
    with waiting as materialized (
      select run.id, min(run.at) as at from signalbox.delivery d, lateral (
        select id, d.due_at + ${OFFSET} as at from signalbox.subscription
        where id = d.subscription_id and ${RUNS} and ${where} offset 0) run
      where ${WAITS} and run.at > now() group by run.id)
    select id from (
      select id, at from waiting
      union all
      select id, coalesce(case when ${RUNS} then next_due_at + ${OFFSET} end, 'infinity')
      from signalbox.subscription where ${where} and id not in (select id from waiting)) runs
    where ${after ? sql`(at, id) > (${time}::text::timestamptz, ${after.id}::bigint)` : sql`true`}
    order by at, id limit ${limit}::integer)`;
}
