import { allByIndex } from "../../../db/by-index";
import type { Queryable } from "../../../db/connection";
import type { EndedJob } from "../../engine/store";

type Ended = Pick<EndedJob, "id" | "state" | "error">;

/** Once a job or its undo has ended: refuses later writes, and ends the steps that were open. A child job goes on. */
export async function closeSteps(tx: Queryable, jobs: readonly Ended[]): Promise<void> {
  const ids = jobs.map(({ id }) => id);
  const rows = jobs.map(({ id, state, error }) => ({
    id,
    state,
    ...(state === "failed" &&
      error?.step !== undefined && { step: error.step, error: JSON.stringify(error) }),
  }));
  await allByIndex(tx, [
    tx`update signalbox.step_job set claim = null where job_id = any (${ids}::bigint[])`,
    tx`delete from signalbox.step_wake where id = any (array(
      select id from signalbox.step_wake where job_id = any (${ids}::bigint[]) and at > now() for update skip locked))`,
    tx`
      with closed as (
        update signalbox.step s
        set state = case when s.name = j.step then 'failed' else 'cancelled' end, finished_at = now(),
          error = case when s.name = j.step then j.error::json else s.error end, escaped = (s.name = j.step) is true
        from json_to_recordset(${JSON.stringify(rows)}::text::json) as j (id bigint, state text, step text, error text)
        where s.job_id between j.id and j.id and s.settled is null and (s.state in ('running', 'retrying')
          or s.state = 'waiting' and s.kind <> 'job' or s.state = 'pending' and j.state = 'completed')
        returning s.job_id, s.name, s.kind)
      select from (select * from closed where kind = 'receive' offset 0) s, signalbox.drop_wait(job_id, name)`,
  ]);
}
