import type { Fragment } from "postgres";
import { allByIndex, byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { addJobs, selectJobs } from "../../../engine/store";
import { UNDO_PREFIX, UNDO_TASK } from "../model/step";

/** The condition that the step `s` has been undone. */
export function isUndone(sql: Queryable): Fragment {
  return sql`(s.has_undo and (
    select u.state = 'completed' from signalbox.step u where u.job_id = s.job_id and u.name = ${UNDO_PREFIX}::text || s.name) is true)`;
}

/** The condition that an undo would have work to do for the step `s`. A child that is still running may yet complete. */
export function needsUndo(sql: Queryable): Fragment {
  return sql`(s.has_undo and s.state in ('completed', 'waiting') and not ${isUndone(sql)})`;
}

/**
 * The condition that the undo of the job `f` must wait for the child of its step `s`: one that may yet have to be undone,
 * that is undoing itself, or that is being stopped. Any other might run for days.
 */
export function holdsUndoUp(sql: Queryable): Fragment {
  return sql`(s.settled is null and s.state = 'waiting' and (s.has_undo or s.error is not null or f.stop_by is not null))`;
}

/** Says whether the steps of these live jobs are to be undone, if they end killed or cancelled. Lock the jobs first. */
export async function askUndo(tx: Queryable, ids: readonly string[], actor: string | null): Promise<void> {
  // One that a node holds may finish its first step before it is stopped.
  const jobs = selectJobs(tx, { state: "live", id: ids, where: tx`j.has_steps or j.claim is not null` });
  await byIndex(
    tx,
    actor === null
      ? tx`update signalbox.step_job set undo_by = null where job_id = any (${ids}::bigint[])`
      : tx`
        insert into signalbox.step_job (job_id, task, undo_by) select id, task, ${actor}::text from (${jobs}) j
        on conflict (job_id) do update set undo_by = excluded.undo_by`,
  );
}

/**
 * Adds an undo's job for each of these finished jobs that has steps to undo, and maps their ids to those. Left out are the
 * jobs whose undo is under way, and those whose steps a rerun has taken over.
 */
export async function startUndos(tx: Queryable, ids: readonly string[]): Promise<Map<string, string>> {
  if (ids.length === 0) return new Map();
  const rows = await byIndex(
    tx,
    tx<{ id: string }[]>`
    select job_id as id from signalbox.step_job f
    where job_id = any (${ids}::bigint[]) and undo is distinct from 'under-way' and rerun_id is null
      and exists (${selectJobs(tx, { state: "finished", id: tx`f.job_id` })})
      and (select true from signalbox.step s where s.job_id = f.job_id and ${needsUndo(tx)} limit 1)
    order by job_id for update`,
  );
  const chosen = rows.map(({ id }) => id);
  if (chosen.length === 0) return new Map();
  const added = await addJobs(
    tx,
    {
      task: UNDO_TASK,
      payload: tx`json_build_object('jobId', j.id::text)`,
      queue: tx`j.queue`,
      priority: tx`j.priority`,
      name: tx`left('Undo ' || coalesce(j.name, j.task), 200)`,
      tags: tx`j.tags`,
      parentId: tx`j.id`,
      // Or its writes would fire the rule again.
      rule: tx`j.rule`,
      depth: tx`j.depth`,
    },
    tx`from (${selectJobs(tx, { state: "finished", id: chosen })}) j order by j.id`,
  );
  const undoIds = added.map(({ id }) => id);
  await allByIndex(tx, [
    tx`
    update signalbox.step_job f set undo = 'under-way', undo_job_id = u.undo_id
    from unnest(${chosen}::bigint[], ${undoIds}::bigint[]) as u (id, undo_id) where f.job_id between u.id and u.id`,
    tx`delete from signalbox.step where job_id = any (${chosen}::bigint[]) and kind = 'undo' and state <> 'completed'`,
  ]);
  return new Map(chosen.map((id, at) => [id, undoIds[at] as string]));
}
