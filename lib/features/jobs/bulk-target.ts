import type { Queryable } from "../../../db/connection";
import { countRunningBelow, fitsStop, lockJobs, readJobs, selectJobList, stopJobs } from "../../engine/store";
import { SignalboxError } from "../../model/errors";
import { isFinished } from "../../model/states";
import { loadParts, type Feature } from "../../runtime/feature";
import { JOB_ACTIONS, type JobAction } from "../../server/bulk/model/api";
import type { Answers, Applied, BulkTarget } from "../../server/bulk/target";
import { loadJobSteps } from "./job-steps";
import { toListFilter } from "./list-filter";
import { jobBulkOptionsSchema, jobFilterSchema, type JobBulkOptions, type JobFilter } from "./model/jobs";
import { withRefusals } from "./rerun/refusals";
import { rerunMany } from "./rerun/rerun";

/** One that starts before its cancel runs on. */
async function follow(tx: Queryable, asked: string[], action: JobAction): Promise<Answers> {
  const where = tx`j.state in ('killed', 'cancelled') or j.stop is not null and (${action}::text = 'kill' or j.state <> 'running')`;
  const stopped = await readJobs(tx, { state: "any", id: asked, where }, ["id", "state"]);
  return {
    unanswered: stopped.filter(({ state }) => !isFinished(state)).map(({ id }) => id),
    skipped: asked.length - stopped.length,
  };
}

function refuseUnfitOptions(action: JobAction, { undo, fromStep, fresh }: JobBulkOptions): void {
  if (action === "rerun" ? undo : fromStep !== undefined || fresh) {
    const fits =
      action === "rerun"
        ? "undo goes only with a kill or a cancel"
        : "fromStep and fresh go only with a rerun";
    throw new SignalboxError("invalid", `options: ${fits}`);
  }
}

export async function bulkTarget(
  features: readonly Feature[],
): Promise<BulkTarget<JobFilter, JobBulkOptions, JobAction>> {
  const reruns = await loadParts(features, "reruns");
  const steps = await loadJobSteps(features);
  return {
    name: "jobs",
    actions: JOB_ACTIONS,
    filter: jobFilterSchema,
    options: jobBulkOptionsSchema,
    follow,
    hasSteps: steps?.hasSteps,

    matching(sql, { action, filter, options }) {
      refuseUnfitOptions(action, options);
      const jobs = selectJobList(sql, toListFilter(sql, filter));
      if (action === "rerun") {
        const { fromStep } = options;
        const hasStep = (fromStep !== undefined && steps?.hasStep(sql, sql`j.id`, fromStep)) || sql`true`;
        return sql`
          select id, false as parent, coalesce(unfit, case when not ${hasStep} then 'Without that step' end) as unfit
          from (${withRefusals(sql, reruns, jobs)}) j`;
      }
      const unfit = {
        kill: sql`when state in ('scheduled', 'ready') then 'Not running' when stop = 'kill' then 'Being killed already'`,
        cancel: sql`when state = 'running' then 'Started already' when stop is not null then 'Being stopped already'`,
      }[action];
      return sql`
        select id, case when finished_at is not null then 'Finished already' ${unfit} end as unfit,
          (state = 'parked' and waits_for = 'work-items' or has_steps and ${steps?.hasOpenChildren(sql, sql`j.id`) ?? false}) is true as parent
        from (${jobs}) j`;
    },

    async apply(tx, ids, { action, actor, options: { undo, ...plan } }): Promise<Applied> {
      if (action === "rerun") {
        await steps?.planReruns(tx, plan);
        return { done: await rerunMany(tx, reruns, ids) };
      }
      // A job whose node has been asked already is someone else's doing.
      const where = tx`j.stop is null or j.stop_holds or j.stop = 'cancel' and ${action}::text = 'kill'`;
      const locked = await lockJobs(tx, { id: ids, where }, ["state", "claim", "hasSteps"]);
      const chosen = locked.map((job) => job.id);
      const withSteps = locked
        .filter((job) => (undo || job.hasSteps) && fitsStop(job, action))
        .map((job) => job.id);
      if (withSteps.length > 0) await steps?.askUndo(tx, withSteps, undo ? actor : null);
      const workItems = await countRunningBelow(tx, chosen);
      const { ended, requested } = await stopJobs(tx, chosen, action, actor);
      return { done: ended.length + requested.length, asked: requested, workItems };
    },
  };
}
