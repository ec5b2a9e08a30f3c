import { transaction, type Queryable } from "../../../../db/connection";
import { tryFoldLock } from "./fold";
import { RAW, TIERS } from "./tiers";

const [HOUR, DAY] = [3600, 86_400];
/** Finer steps that held less are passed over, which is nearly all of them. */
const LEAST_WORKERS = 0.1;

/** The latest day that has a step without a peak. Today's own row may have one already, so its hours tell. */
async function nextDay(sql: Queryable): Promise<Date | null> {
  const [{ day }] = await sql<[{ day: Date | null }]>`
    select date_bin('1 day', max(at), 'epoch') as day from signalbox.task_rollup
    where peak is null and (seconds = ${DAY}::int or seconds = ${HOUR}::int and at > now() - interval '1 day')`;
  return day;
}

/**
 * Gives peaks to one day of the steps that an older release folded, and says whether there may be more. Those have no
 * seconds, so a peak is the highest mean among the finer steps that are still kept. A migration would do this with the
 * job table locked.
 */
export async function derivePeaks(sql: Queryable): Promise<boolean> {
  const day = await nextDay(sql);
  if (!day) return false;
  const tiers = TIERS.map(({ seconds }) => seconds);
  await transaction(sql, async (tx) => {
    if (!(await tryFoldLock(tx))) return;
    const thatDay = tx`at >= ${day}::timestamptz and at < ${day}::timestamptz + interval '24 hours'`;
    await tx`
      with means as (
        select at, seconds, queue, task, rule, held_ms / seconds / 1000 as workers from signalbox.task_rollup
        where seconds = any (${tiers}::int[]) and ${thatDay}
        union all
        select at, ${RAW.seconds}::int, queue, task, rule, sum(held_ms) / ${RAW.seconds}::int / 1000
        from signalbox.task_stat where ${thatDay} group by at, queue, task, rule)
      update signalbox.task_rollup r
      set peak = greatest(r.peak, p.own), peak_of_all_queues = greatest(r.peak_of_all_queues, p.together)
      from (
        select tier, date_bin(tier * interval '1 second', at, 'epoch') as at, queue, task, rule,
          max(workers) as own, max(together) as together
        from (select *, sum(workers) over (partition by seconds, at, task, rule) as together from means
              where workers >= ${LEAST_WORKERS}::float8 or seconds >= ${HOUR}::int) m,
          unnest(${tiers}::int[]) as tier
        where tier > seconds or tier = seconds and tier >= ${HOUR}::int group by 1, 2, 3, 4, 5) p
      where (r.seconds, r.at, r.queue, r.task, r.rule) = (p.tier, p.at, p.queue, p.task, p.rule)`;
  });
  return true;
}
