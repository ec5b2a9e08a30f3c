import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import type { ChoreContext } from "../../engine/node/node-part";
import { selectJobs, type JobQuery } from "../../engine/store";
import type { Retention } from "../../model/config/settings";
import { startLoop, type Loop } from "../../runtime/loop";
import { advanceFanOut } from "./advance-fan-out";

const POLL_MS = 1000;
const LOCKED_MS = 25;
// An item that was starting at one sweep is running, or waiting for a retry, at the next.
const SWEEP_MS = 300;
const DELETE_BATCH = 10_000;

/** Every node advances every fan-out, so none depends on the node that started it. */
export function startAdvancing({ sql, log, activity }: ChoreContext): Loop {
  async function pass(): Promise<number> {
    const found = await sql<{ id: string; due: boolean }[]>`
      (select fan_out_id as id, true as due from (select id, fan_out_id from signalbox.fan_out_inbox order by id limit 500) notes
       group by fan_out_id order by min(notes.id) limit 50)
      union all
      (select id, swept_at not between now() - ${SWEEP_MS}::integer * interval '1 ms' and clock_timestamp()
       from signalbox.fan_out where state = 'stopping' order by swept_at limit 50)`;
    const due = new Set(found.filter((row) => row.due).map((row) => row.id));
    let advanced = false;
    let fault: unknown;
    for (const id of due) {
      // One that cannot advance must not hold up those behind it.
      advanced = (await advanceFanOut(sql, id).catch((error: unknown) => void (fault = error))) || advanced;
    }
    if (advanced) return 0;
    if (fault) throw fault;
    return due.size > 0 ? LOCKED_MS : found.length > 0 ? SWEEP_MS : POLL_MS;
  }
  const loop = startLoop({ name: "advance fan-outs", intervalMs: POLL_MS, log, pass });
  activity.on("outcomesStored", (jobs) => jobs.some((job) => job.itemOf !== null) && loop.wake());
  return loop;
}

/**
 * Removes a batch of what is left of abandoned stagings, and of fan-outs whose job is gone. One stays while its
 * `onSettled` may read it, or a failed item may be rerun. Returns whether to go on.
 */
export async function expireFanOuts(sql: Queryable, retention: Retention): Promise<boolean> {
  const exists = (query: JobQuery): Fragment => sql`exists (${selectJobs(sql, query)})`;
  const failed = { state: ["failed", "killed"], delivery: false } as const;
  // A staging is started in the transaction that ends its job's claim, so one whose job has none never will be.
  await sql`
    update signalbox.fan_out set state = 'expired' where state in ('staged', 'settled') and id in (
      select id from signalbox.fan_out f
      where state = 'staged' and not ${exists({ state: "live", id: sql`f.job_id`, claimed: true })}
      union all
      (select f.id from jsonb_each_text(${JSON.stringify(retention)}::text::jsonb) as kept (class, ms), signalbox.fan_out f
       where f.state = 'settled' and f.retention = kept.class and f.settled_at < now() - kept.ms::float8 * interval '1 ms'
         and not ${exists({ state: "any", id: sql`f.job_id` })}
         and not ${exists({ state: "live", id: sql`f.follow_job_id` })}
         and not ${exists({ ...failed, id: sql`f.follow_job_id` })}
         and (f.failed = 0 or not exists (
           select from signalbox.work_item w
           where w.fan_out_id = f.id and w.state in ('failed', 'killed') and ${exists({ ...failed, id: sql`w.job_id` })}))
       limit 1000))`;
  const expired = await sql<{ id: string }[]>`
    select id from signalbox.fan_out where state = 'expired' limit 100`;
  if (expired.length === 0) return false;
  const ids = expired.map((row) => row.id);
  for (const table of ["work_item", "fan_out_target", "fan_out_inbox"]) {
    const { count } = await sql`
      delete from signalbox.${sql(table)} where ctid = any (array(
        select ctid from signalbox.${sql(table)} where fan_out_id = any (${ids}::bigint[]) limit ${DELETE_BATCH}))`;
    if (count > 0) return true;
  }
  await sql`delete from signalbox.fan_out where id = any (${ids}::bigint[])`;
  return true;
}

export function startFanOutExpiry({ sql, log, settings }: ChoreContext): Loop {
  const pass = async (): Promise<number | void> =>
    (await expireFanOuts(sql, settings().engine.retention)) ? 0 : undefined;
  return startLoop({ name: "remove expired fan-outs", intervalMs: 60_000, log, pass });
}
