import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { wakeNodes } from "./wake-nodes";

/** A subquery of the `task` and `key` of each key that an unfinished job has. */
export function selectKeysInUse(sql: Queryable): Fragment {
  return sql`
    select k.task, k.key from signalbox.job_key k
    where exists (select from signalbox.live_job where id = k.job_id)
      or exists (select from signalbox.live_job where id = k.previous_id)`;
}

/** Makes enqueues of these keys wait for the transaction. They are taken in the order of `add_jobs`. */
export async function lockKeys(tx: Queryable, tasksAndKeys: Fragment): Promise<void> {
  await tx`
    insert into signalbox.job_key as k (task, key) select distinct task, key from (${tasksAndKeys}) wanted order by 1, 2
    on conflict (task, key) do update set job_id = k.job_id`;
}

/** An expression that gives a new id each time. */
export function newJobId(sql: Queryable): Fragment {
  return sql`nextval('signalbox.job_id_seq')`;
}

/**
 * Adds a job for each row of a subquery, which has its `id`, `task`, `payload`, `priority`, `run_at`, `key`, `behind`,
 * `tags` and `retries`. The caller has locked the keys, and no two jobs may have the same one. A job that another is
 * behind needs a key or retries of its own, or it could leave its row for a batch.
 */
export async function importJobs(tx: Queryable, jobs: Fragment): Promise<void> {
  await tx`
    select cardinality(signalbox.insert_jobs(array(
      select signalbox.job_of(task, payload, priority => priority, run_at => run_at, key => key, id => id, behind => behind,
        tags => tags)
      from (${jobs}) j order by id)))`;
  await tx`
    update signalbox.live_job own set retries = j.retries from (${jobs}) j
    where own.id between j.id and j.id and j.retries is not null`;
  await tx`
    insert into signalbox.job_key (task, key, job_id) select task, key, id from (${jobs}) j where key is not null
    on conflict (task, key) do update set job_id = excluded.job_id, previous_id = null`;
  await wakeNodes(tx, [{ state: "ready" }, { state: "scheduled" }]);
}
