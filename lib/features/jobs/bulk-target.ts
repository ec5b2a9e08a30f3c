import type { Queryable } from "../../../db/connection";
import { countRunningBelow, lockJobs, readJobs, selectJobList, stopJobs } from "../../engine/store";
import { isFinished } from "../../model/states";
import { strictObject } from "../../model/validate";
import { loadParts, type Feature } from "../../runtime/feature";
import { JOB_ACTIONS, type JobAction } from "../../server/bulk/model/api";
import type { Answers, Applied, BulkTarget } from "../../server/bulk/target";
import { toListFilter } from "./list-filter";
import { jobFilterSchema, type JobFilter } from "./model/jobs";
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

export async function bulkTarget(
  features: readonly Feature[],
): Promise<BulkTarget<JobFilter, unknown, JobAction>> {
  const reruns = await loadParts(features, "reruns");
  return {
    name: "jobs",
    actions: JOB_ACTIONS,
    filter: jobFilterSchema,
    options: strictObject({}),
    follow,

    matching(sql, { action, filter }) {
      const jobs = selectJobList(sql, toListFilter(sql, filter));
      if (action === "rerun")
        return sql`select id, false as parent, unfit from (${withRefusals(sql, reruns, jobs)}) j`;
      const unfit = {
        kill: sql`when state in ('scheduled', 'ready') then 'Not running' when stop = 'kill' then 'Being killed already'`,
        cancel: sql`when state = 'running' then 'Started already' when stop is not null then 'Being stopped already'`,
      }[action];
      return sql`
        select id, case when finished_at is not null then 'Finished already' ${unfit} end as unfit,
          (state = 'parked' and waits_for = 'work-items') is true as parent
        from (${jobs}) j`;
    },

    async apply(tx, ids, { action, actor }): Promise<Applied> {
      if (action === "rerun") return { done: await rerunMany(tx, reruns, ids) };
      // A job whose node has been asked already is someone else's doing.
      const where = tx`j.stop is null or j.stop_holds or j.stop = 'cancel' and ${action}::text = 'kill'`;
      const chosen = (await lockJobs(tx, { id: ids, where }, ["id"])).map((job) => job.id);
      const workItems = await countRunningBelow(tx, chosen);
      const { ended, requested } = await stopJobs(tx, chosen, action, actor);
      return { done: ended.length + requested.length, asked: requested, workItems };
    },
  };
}
