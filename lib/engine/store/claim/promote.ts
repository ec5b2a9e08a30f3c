import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { isHeld } from "./held-rules";

const BATCH = 5000;

/** Makes scheduled jobs ready as they fall due. `nextInMs` is the wait until it is worth calling again. */
export async function promoteDue(sql: Queryable): Promise<{ promoted: number; nextInMs: number | null }> {
  const [{ promoted, nextInMs }] = await byIndex(
    sql,
    sql<[{ promoted: number; nextInMs: number | null }]>`
    with promoted as (
      update signalbox.job j
      set behind = null, held = ${isHeld(sql)}, state = case when ${isHeld(sql)} then 'scheduled' else 'ready' end
      where j.ctid = any (array(
        select due.ctid from signalbox.job due
        where due.state = 'scheduled' and not due.held and due.run_at <= now()
          and (due.behind is null or (select ahead.id from signalbox.job ahead where ahead.id = due.behind) is null)
        order by due.run_at limit ${BATCH} for update skip locked))
      returning 1
    ), counted as (select count(*)::integer as promoted from promoted)
    select promoted, case when promoted > 0 then pg_notify('signalbox', 'jobs') end,
      (select date_part('epoch', run_at - now()) * 1000 from signalbox.job
       where state = 'scheduled' and not held and run_at > now() order by run_at limit 1) as "nextInMs"
    from counted`,
  );
  return { promoted, nextInMs: promoted === BATCH ? 0 : nextInMs };
}
