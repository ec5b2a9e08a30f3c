import { and, eq, isNull, or } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { expiredDeliveries as e, subscription as s } from "../../../../db/schema/subscriptions";
import { inScope } from "../../../../db/scope";
import { wallClock } from "../../../model/text/wall-clock";
import { RERUNNABLE_STATES } from "../deliveries/rerun-deliveries";
import { occurrencesOf } from "../model/cron/cron";
import { subscriptionsInScope } from "../ownership/in-scope";
import { previousOccurrence } from "./list-occurrences";
import type { Scheduled } from "./run-by-hand";

// An occurrence with no record at its own time may still have been delivered: at the time that the schedule had then,
// under a subscription of the same name that was deleted, or so long ago that the record has expired.

export type PastOccurrence =
  | { at: Date; fate: "never-ran" | "kept" | "moved" | "expired" }
  | { at: Date; fate: "undelivered"; deliveryIds: string[] };

interface PastRecord {
  /** Those of its deliveries that a rerun would take. */
  ids: string[];
  dueAt: Date;
  /** The index of the last bound at or before it. */
  place: number;
  own: boolean;
  undelivered: boolean;
}

/** The occurrences on record at these times, and of those in each gap between two, the first and the last. */
function readRecords(
  tx: Queryable,
  { id, name, createdAt }: Scheduled,
  bounds: Date[],
): Promise<PastRecord[]> {
  const times = bounds.map((time) => time.toISOString());
  const inRange = tx`d.origin <> 'run-now'
    and d.due_at between ${times[0] ?? null}::timestamptz and ${times.at(-1) ?? null}::timestamptz`;
  const undelivered = tx`state = any(${RERUNNABLE_STATES}::text[])`;
  return tx<PastRecord[]>`
    with given as materialized (select ${times}::timestamptz[] as bounds),
    records as (
      select coalesce(json_agg(id::text) filter (where ${undelivered}), '[]') as ids, due_at, true as own,
        bool_or(${undelivered}) as undelivered
      from signalbox.delivery d where subscription_id = ${id}::bigint and ${inRange} group by due_at
      union all
      select '[]', due_at, false, false from signalbox.delivery d
      where name = ${name}::text and due_at < ${createdAt}::timestamptz and ${inRange}
        and ${inScope(tx, "d.subscription_id")} and (state = 'delivered' or accepted::text <> '[]')
        and not exists (select from signalbox.subscription s where s.id = d.subscription_id)
      group by due_at
    ), placed as (select records.*, width_bucket(due_at, bounds) as place, bounds[width_bucket(due_at, bounds)] = due_at as exact
                  from records, given)
    select ids, due_at as "dueAt", place - 1 as place, own, undelivered
    from (select *, min(due_at) over alike as first, max(due_at) over alike as last from placed
          window alike as (partition by place, exact, undelivered)) ends
    where due_at in (first, last) order by due_at`;
}

function readExpiredSpans(tx: Queryable, { id, name }: Scheduled): Promise<{ first: Date; last: Date }[]> {
  return orm(tx)
    .select({ first: e.firstDueAt, last: e.lastDueAt })
    .from(e)
    .leftJoin(s, eq(s.id, e.subscriptionId))
    .where(
      or(
        eq(e.subscriptionId, id),
        and(eq(e.name, name), isNull(s.id), subscriptionsInScope(tx, e.subscriptionId)),
      ),
    );
}

/** Which of the two occurrences around it a run at another time stood for: the nearer, and the one of its day, or else both. */
function standsFor(dueAt: Date, around: [Date, Date], timezone: string): Date[] {
  const dayOf = (at: Date): string => wallClock(at, timezone).date;
  const [before, after] = around;
  const nearer = +dueAt - +before <= +after - +dueAt ? before : after;
  const sameDay = around.filter((at) => dayOf(at) === dayOf(dueAt));
  return sameDay.length === 0 ? around : sameDay.length === 2 ? [nearer] : [nearer, ...sameDay];
}

/** Says what became of consecutive occurrences. Only one of which there is no trace at all never ran. */
export async function judgeOccurrences(
  tx: Queryable,
  schedule: Scheduled,
  times: Date[],
): Promise<PastOccurrence[]> {
  const [first, last] = [times[0], times.at(-1)];
  if (!first || !last) return [];
  const next = occurrencesOf(schedule);
  const storable = (at: Date | null): Date[] => (at && at.getUTCFullYear() >= 1 ? [at] : []);
  const bounds = [...storable(previousOccurrence(next, first)), ...times, ...storable(next(last))];
  const meant = (dueAt: Date, place = bounds.findLastIndex((at) => at <= dueAt)): number[] => {
    const [before, after] = [bounds[place], bounds[place + 1]];
    if (!before || +before === +dueAt) return before ? [+before] : [];
    return after ? standsFor(dueAt, [before, after], schedule.timezone).map(Number) : [];
  };

  const exact = new Map<number, PastRecord>();
  const near = new Map<number, PastRecord>();
  for (const record of await readRecords(tx, schedule, bounds)) {
    const { dueAt, place, own, undelivered } = record;
    if (own && Number(bounds[place]) === +dueAt) exact.set(+dueAt, record);
    else for (const at of meant(dueAt, place)) if (!undelivered || !near.has(at)) near.set(at, record);
  }
  // Read second, so that a record which expires in between is in one or the other.
  const spans = (await readExpiredSpans(tx, schedule)).map((span) => {
    const ends = [span.first, span.last].flatMap((end) => [+end, ...meant(end)]);
    return [Math.min(...ends), Math.max(...ends)] as const;
  });

  const rerun = new Set<PastRecord>();
  return times.map((at): PastOccurrence => {
    const [own, other] = [exact.get(+at), near.get(+at)];
    if (own)
      return own.undelivered ? { at, fate: "undelivered", deliveryIds: own.ids } : { at, fate: "kept" };
    if (other && (!other.undelivered || rerun.has(other))) return { at, fate: "moved" };
    if (other) return (rerun.add(other), { at, fate: "undelivered", deliveryIds: other.ids });
    return { at, fate: spans.some(([from, to]) => from <= +at && +at <= to) ? "expired" : "never-ran" };
  });
}
