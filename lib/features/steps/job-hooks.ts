import { allByIndex, byIndex } from "../../../db/by-index";
import type { Queryable } from "../../../db/connection";
import { notify } from "../../../db/notifications";
import { selectJobs, type EndedJob, type JobHooks } from "../../engine/store";
import { endChildSteps } from "./children/end-child-steps";
import { relinkChildren } from "./children/rerun-children";
import { stopChildren } from "./children/stop-children";
import { closeSteps, suspendSteps } from "./close-steps";
import { RECHECK_MS } from "./model/journal";
import { UNDO_TASK } from "./model/step";
import { carrySteps } from "./rerun/carry-steps";
import { startUndos } from "./undo/start-undo";
import { explainWaits } from "./waits/explain-waits";
import { wakeJobs } from "./waits/wake-jobs";

/** A node's next poll comes sooner than a timer that is further off than this. */
const SOON_MS = 2000;

/** Stops the children of killed and cancelled jobs. Returns the ids of those jobs whose undo was asked for. */
async function stopBelow(tx: Queryable, jobs: readonly EndedJob[]): Promise<string[]> {
  if (jobs.length === 0) return [];
  const { spareRunning } = jobs[0] ?? {};
  const stoppers = jobs.map(({ stopBy }) => stopBy ?? "signalbox");
  const parents = await byIndex(
    tx,
    tx<{ id: string; stopBy: string; undoBy: string | null; hasChildren: boolean | null }[]>`
    update signalbox.step_job f set stop_by = ${spareRunning ? tx`null` : tx`j.stop_by`}
    from unnest(${jobs.map(({ id }) => id)}::bigint[], ${stoppers}::text[]) as j (id, stop_by)
    where f.job_id between j.id and j.id
    returning j.id, j.stop_by as "stopBy", f.undo_by as "undoBy",
      (select true from signalbox.step where job_id = j.id and settled is null and kind = 'job' limit 1) as "hasChildren"`,
  );
  const withChildren = parents.filter(({ hasChildren }) => hasChildren);
  await stopChildren(tx, withChildren, { spareRunning });
  await wakeJobs(
    tx,
    withChildren.map(({ id }) => id),
  );
  return parents.flatMap(({ id, undoBy }) => (undoBy === null ? [] : id));
}

/** Returns the ids of those whose undos have begun. */
async function endOwn(tx: Queryable, jobs: readonly EndedJob[]): Promise<string[]> {
  if (jobs.length === 0) return [];
  await closeSteps(tx, jobs);
  const asked = await stopBelow(
    tx,
    jobs.filter(({ state }) => state === "killed" || state === "cancelled"),
  );
  const failed = jobs.flatMap(({ id, state }) => (state === "failed" ? id : []));
  return [...(await startUndos(tx, [...failed, ...asked])).keys()];
}

export const hooks: JobHooks = {
  async ended(tx, all) {
    const jobs = all.filter(({ task }) => task !== UNDO_TASK);
    const undoing = await endOwn(
      tx,
      jobs.filter(({ hasSteps }) => hasSteps),
    );
    await endChildSteps(
      tx,
      jobs.filter(({ parentId, itemOf }) => parentId !== null && itemOf === null),
      undoing,
    );
  },

  async requeued(tx, jobs) {
    const parked = jobs.flatMap(({ id, next }) =>
      next.kind === "steps" ? { id, delayMs: next.delayMs ?? null } : [],
    );
    await suspendSteps(
      tx,
      jobs.filter(({ hasSteps, next }) => hasSteps && next.kind !== "steps"),
    );
    if (parked.length === 0) return;
    const ids = parked.map(({ id }) => id);
    const rechecked = jobs.flatMap(({ id, next }) => (next.kind === "steps" && next.recheck ? id : []));
    const [missed] = await allByIndex(tx, [
      tx`update signalbox.step_wake set at = now() where job_id = any (${ids}::bigint[]) and (at = 'infinity') is true`,
      tx`
        insert into signalbox.step_wake (job_id, at, recheck) select id, now() + delay_ms * interval '1 ms', false
        from unnest(${ids}::bigint[], ${parked.map(({ delayMs }) => delayMs)}::float8[]) as j (id, delay_ms) where delay_ms is not null
        union all
        select unnest(${rechecked}::bigint[]), now() + ${RECHECK_MS}::integer * interval '1 ms', true`,
    ]);
    if (missed.count > 0 || parked.some(({ delayMs }) => (delayMs ?? Infinity) < SOON_MS))
      await notify(tx, "steps");
  },

  explainWaits,

  async rerun(tx, reruns) {
    await carrySteps(tx, reruns);
    await relinkChildren(tx, reruns);
  },

  async expired(sql, ids) {
    // The steps of one whose undo is still under way go with the undo's own job.
    await sql`
      with gone as (
        delete from signalbox.step_job where job_id in (
          select f.job_id from signalbox.step_job f join (${ids}) h on h.id = f.job_id where f.undo is distinct from 'under-way'
          union all
          select f.job_id from signalbox.step_job f join (${ids}) h on h.id = f.undo_job_id
          where not exists (${selectJobs(sql, { state: "any", id: sql`f.job_id` })}))
        returning job_id)
      delete from signalbox.step s using gone where s.job_id = gone.job_id`;
  },

  async describe(sql, id) {
    return {
      hasSteps:
        (
          await byIndex(
            sql,
            sql`select from signalbox.step_job f where job_id = ${id}::bigint
      and (after_undo is not null or (select true from signalbox.step where job_id = f.job_id limit 1)) is true`,
          )
        ).length > 0,
    };
  },
};
