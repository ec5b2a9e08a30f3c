import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { RECHECK_MS } from "../model/journal";

/** Has these jobs look at their waits again. It takes no lock, so any transaction may call it. */
export async function wakeJobs(tx: Queryable, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  await tx`insert into signalbox.step_wake (job_id) select unnest(${[...new Set(ids)]}::bigint[])`;
  await notify(tx, "steps");
}

/** For jobs that parked half of `RECHECK_MS` ago. One that has parked again since keeps its newer recheck. */
export async function dropRechecks(sql: Queryable, ids: readonly string[]): Promise<void> {
  await byIndex(
    sql,
    sql`
    delete from signalbox.step_wake where id = any (array(
      select id from signalbox.step_wake
      where job_id = any (${ids}::bigint[]) and (recheck and at < now() + ${0.6 * RECHECK_MS}::float8 * interval '1 ms') is true
      for update skip locked))`,
  );
}
