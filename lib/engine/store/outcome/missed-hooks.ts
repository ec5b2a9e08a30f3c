import { transaction, type Queryable } from "../../../../db/connection";
import { owners, type EndedJob } from "../owners";

const BATCH = 1000;

/**
 * Tells owners of the jobs that a process of an earlier release has ended. That one counts on triggers which are gone:
 * a node or a console for the seconds until it notices, and a library's client for as long as it runs. Returns whether
 * more may remain.
 */
export async function runMissedHooks(sql: Queryable): Promise<boolean> {
  let more = false;
  for (const owner of owners()) {
    const { hooks } = await owner.hooks();
    if (!hooks.awaited) continue;
    const jobs = await sql<EndedJob[]>`
      select h.id, task, state, outcome, to_json(finished_at) as "finishedAt", result::text, error, stop_by as "stopBy",
        delivery_id as "deliveryId", null as "waitsFor", null as "parkedOn", null as "itemOf", null as "itemPosition",
        null as "itemStage"
      from (select id from (${hooks.awaited(sql)}) as awaited (id)
        where (select j.id from signalbox.job j where j.id = awaited.id) is null offset 0) as gone,
        lateral (select * from signalbox.job_history where id = gone.id limit 1) as h
      limit ${BATCH}`;
    if (jobs.length > 0) await transaction(sql, (tx) => hooks.ended(tx, jobs));
    more ||= jobs.length === BATCH;
  }
  return more;
}
