import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { selectJobs } from "../../../engine/store";
import { wakeJobs } from "../waits/wake-jobs";

/** A wait for a message is left alone, since the test may be about to send it. */
function isHurried(sql: Queryable): Fragment {
  return sql`s.settled is null and (s.state = 'retrying' or s.state = 'waiting' and s.kind = 'sleep')`;
}

/** Makes the first sleep or retry of each parked job due. One that is in a race with a message wins it. */
export async function hurrySteps(sql: Queryable, queue: readonly string[] | undefined): Promise<void> {
  const hurried = await sql<{ id: string }[]>`
    update signalbox.step set due_at = now()
    from (${selectJobs(sql, { state: "parked", queue, waitsFor: "steps" })}) j, lateral (
      select name, due_at from signalbox.step s where s.job_id = j.parked_on and ${isHurried(sql)} order by due_at limit 1) as first
    where step.job_id = j.parked_on and step.name = first.name and first.due_at > now() returning j.id`;
  await wakeJobs(
    sql,
    hurried.map(({ id }) => id),
  );
}

/** The condition that a job which is parked on the steps of `owner` is about to be woken, or with `hurried` can be. */
export function isWaking(sql: Queryable, id: Fragment, owner: Fragment, hurried: boolean): Fragment {
  return sql`(exists (select from signalbox.step_wake w where w.job_id in (${id}, ${owner}) and w.at <= now())
    or exists (select from signalbox.message_wait w join signalbox.message_news using (key) where w.job_id = ${id})
    or ${hurried}::boolean and exists (select from signalbox.step s where s.job_id = ${owner} and ${isHurried(sql)}))`;
}

export async function dropMessages(sql: Queryable): Promise<void> {
  await sql`delete from signalbox.message`;
}
