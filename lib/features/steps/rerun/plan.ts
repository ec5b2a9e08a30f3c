import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import type { RerunSteps } from "../../../model/jobs/steps";
import { isUndone } from "../undo/start-undo";

/** A result with what `ctx.callback()` gives. That URL answers only the job that made it, so a rerun needs a new one. */
const HOLDS_CALLBACK = '"token":"([\\w-]{43})","url":"[^"]*/callbacks/\\1"';

/** Holds for the reruns that this transaction goes on to add, whichever feature adds them. */
export async function setPlan(tx: Queryable, { fromStep, fresh }: RerunSteps): Promise<void> {
  await tx`select set_config('signalbox.rerun_steps', ${JSON.stringify({ fromStep, fresh })}::text, true)`;
}

export function currentPlan(sql: Queryable): Fragment {
  return sql`coalesce(nullif(current_setting('signalbox.rerun_steps', true), ''), '{}')::jsonb`;
}

/** An expression: the job that has the latest steps of the job `id`, which is the last in its line of reruns. */
export function latestHolder(sql: Queryable, id: Fragment): Fragment {
  return sql`(
    with recursive line as (
      select job_id, rerun_id from signalbox.step_job where job_id = ${id}
      union all
      select later.* from line, lateral (select job_id, rerun_id from signalbox.step_job where job_id = line.rerun_id offset 0) later)
    select max(job_id) from line)`;
}

/**
 * A subquery of a job's steps, with what a rerun under this plan does with each. `kept`: it has its ending already.
 * `renewed`: it runs again on purpose, under a new key. A failure is kept only if the handler caught it and went on to
 * another step, since to retry it then would take both branches.
 */
export function plannedSteps(sql: Queryable, jobId: Fragment, plan: Fragment): Fragment {
  return sql`
    select *, not renewed and (state = 'completed' or state = 'failed' and not escaped and (settled <= last_begun) is true) as kept
    from (
      select s.*, max(s.began_after) over () as last_begun,
        (${plan} ->> 'fresh' = 'true' or s.name = ${plan} ->> 'fromStep' or ${isUndone(sql)} or strpos(s.result, '/callbacks/') > 0 and s.result ~ ${HOLDS_CALLBACK}::text
          or s.position >= (
          select next_position from signalbox.step where job_id = ${jobId} and name = ${plan} ->> 'fromStep')) is true as renewed
      from signalbox.step s where s.job_id = ${jobId} and s.kind <> 'undo') s`;
}

/** Why a job cannot go on from its own steps: its rerun may have finished others. */
export function rerunIsGone(rerunId: string): string {
  return `Its rerun, job ${rerunId}, has passed its retention, so it is not known which steps that finished. Only a fresh rerun is possible, which runs every step again.`;
}
