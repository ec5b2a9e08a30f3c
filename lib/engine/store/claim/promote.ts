import type postgres from "postgres";
import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { isHeld } from "./held-rules";

/** Jobs to a statement: at first, and once they are known to be a glut. */
const FEW = 200;
const MANY = 2000;
const MOST_LANES = 5000;

interface Promotion {
  promoted: number;
  /** The wait until it is worth calling again. */
  nextInMs: number | null;
  /** The database's time, to the microsecond. */
  at: string;
}

/** A subquery that locks the jobs `due` that have waited longest, of those that meet a condition. */
function longestDue(sql: Queryable, where: postgres.Fragment, limit: postgres.Fragment): postgres.Fragment {
  return sql`
    select due.ctid from signalbox.live_job due
    where due.state = 'scheduled' and not due.held and due.run_at <= now() and ${where}
      and (due.behind is null or (select ahead.id from signalbox.live_job ahead where ahead.id = due.behind) is null)
    order by due.run_at limit ${limit} for update skip locked`;
}

/** The same, with an equal share for each priority of each lane. */
function dueInEachLane(sql: Queryable): postgres.Fragment {
  const first = (past: postgres.Fragment): postgres.Fragment => sql`
    select j.priority, j.queue, j.task, j.run_at from signalbox.live_job j
    where j.state = 'scheduled' and not j.held and ${past} order by 1, 2, 3, 4 limit 1`;
  const inLane = sql`(due.priority, due.queue, due.task) = (late.priority, late.queue, late.task)`;
  return sql`
    with recursive lane as (
      (${first(sql`true`)})
      union all
      select next.* from lane,
        lateral (${first(sql`(j.priority, j.queue, j.task) > (lane.priority, lane.queue, lane.task)`)}) as next),
    late as materialized (select * from (select * from lane limit ${MOST_LANES}) as lanes where run_at <= now())
    select share.ctid from late,
      lateral (${longestDue(sql, inLane, sql`(select 1 + ${FEW} / count(*) from late)`)}) as share`;
}

async function promote(sql: Queryable, rows: postgres.Fragment): Promise<Promotion> {
  const [promotion] = await byIndex(
    sql,
    sql<[Promotion]>`
    with promoted as (
      update signalbox.live_job j
      set behind = null, held = ${isHeld(sql)}, state = case when ${isHeld(sql)} then 'scheduled' else 'ready' end
      where j.ctid = any (array(${rows}))
      returning 1
    ), counted as (select count(*)::integer as promoted from promoted)
    select promoted, now()::text as at, case when promoted > 0 then pg_notify('signalbox', 'jobs') end,
      (select date_part('epoch', run_at - now()) * 1000 from signalbox.live_job
       where state = 'scheduled' and not held and run_at > now() order by run_at limit 1) as "nextInMs"
    from counted`,
  );
  return promotion;
}

/**
 * Makes scheduled jobs ready as they fall due, or with `since` only those that have fallen due after that. When more are
 * due than a statement takes, they are a `glut`. Every lane and priority then gets a share too, so that no job waits
 * behind the others.
 */
export async function promoteDue(
  sql: Queryable,
  { since, glut = false }: { since?: string; glut?: boolean } = {},
): Promise<Promotion & { glut: boolean }> {
  const limit = glut ? MANY : FEW;
  const recent = since ? sql`due.run_at > ${since}::text::timestamptz` : sql`true`;
  const first = await promote(sql, longestDue(sql, recent, sql`${limit}::integer`));
  if (first.promoted < limit) return { ...first, glut: false };
  return {
    ...first,
    promoted: first.promoted + (await promote(sql, dueInEachLane(sql))).promoted,
    glut: true,
  };
}
