import { allByIndex, byIndex } from "../../../db/by-index";
import type { Queryable } from "../../../db/connection";
import { type EndedJob, type OwnedJob } from "../../engine/store";
import { rowWithId } from "./by-id";
import { UNDO_TASK } from "./model/step";

type Ended = Pick<EndedJob, "id" | "state" | "error">;

/** Once a job or its undo has ended: refuses later writes, and ends the steps that were open. A child job goes on. */
export async function closeSteps(tx: Queryable, jobs: readonly Ended[]): Promise<void> {
  const ids = jobs.map(({ id }) => id);
  const completed = jobs.flatMap(({ id, state }) => (state === "completed" ? id : []));
  const failures = jobs.flatMap(({ id, state, error }) =>
    state === "failed" && error?.step !== undefined
      ? { id, step: error.step, error: JSON.stringify(error) }
      : [],
  );
  await allByIndex(tx, [
    tx`update signalbox.step_job set claim = null where job_id = any (${ids}::bigint[])`,
    tx`delete from signalbox.step_wake where id = any (array(
      select id from signalbox.step_wake where job_id = any (${ids}::bigint[]) and (at > now()) is true for update skip locked))`,
    tx`
      with closed as (
        update signalbox.step s
        set finished_at = now(), (state, error, escaped) = (
          select case when s.name = j.step then 'failed' else 'cancelled' end,
            case when s.name = j.step then j.error::json else s.error end, (s.name = j.step) is true
          from jsonb_to_record(${rowWithId(tx, failures, tx`s.job_id`)}) as j (step text, error text))
        where s.job_id = any (${ids}::bigint[]) and s.settled is null and (s.state in ('running', 'retrying')
          or s.state = 'waiting' and s.kind <> 'job' or s.state = 'pending' and s.job_id = any (${completed}::bigint[])) is true
        returning s.job_id, s.name, s.kind)
      select from (select * from closed where kind = 'receive' offset 0) s, signalbox.drop_wait(job_id, name)`,
  ]);
}

/**
 * For jobs that are to run again, and have not parked in their steps. One that backs off, snoozes or waits for a callback
 * also leaves its lines for messages meanwhile. It keeps its timeouts, and joins them again when it comes to the waits.
 */
export async function suspendSteps(
  tx: Queryable,
  jobs: readonly (OwnedJob & { next: { kind: string } })[],
): Promise<void> {
  if (jobs.length === 0) return;
  const ids = jobs.map(({ id, task, parentId }) => (task === UNDO_TASK && parentId) || id);
  const away = jobs.flatMap(({ id, next }) => (next.kind === "release" ? [] : id));
  await byIndex(
    tx,
    tx`
    with suspended as (
      update signalbox.step set state = 'pending'
      where job_id = any (${ids}::bigint[]) and settled is null
        and (state = 'running' or state = 'waiting' and kind = 'receive' and job_id = any (${away}::bigint[])) is true
      returning job_id, name, kind)
    select from (select * from suspended where kind = 'receive' offset 0) s, signalbox.drop_wait(job_id, name)`,
  );
}
