import { unionAll } from "../../../db/fragments";
import { countRunningBelow, stopJobs } from "../../engine/store";
import { isFinished } from "../../model/states";
import { strictObject } from "../../model/validate";
import { JOB_ACTIONS, type JobAction } from "../../server/bulk/model/api";
import type { Answers, Applied, BulkTarget } from "../../server/bulk/target";
import { finishedSource, liveSource, scanCondition } from "./job-sources";
import { jobFilterSchema, type JobFilter } from "./model/jobs";
import { rerunMany } from "./rerun";
import { withRerunFault } from "./rerun-fault";

export const bulkTarget: BulkTarget<JobFilter, unknown, JobAction> = {
  name: "jobs",
  actions: JOB_ACTIONS,
  filter: jobFilterSchema,
  options: strictObject({}),

  matching(sql, { action, filter }) {
    const sources = filter.state
      ? [...new Set(filter.state)].map((state) =>
          (isFinished(state) ? finishedSource : liveSource)(sql, filter, state),
        )
      : [liveSource(sql, filter), finishedSource(sql, filter)];
    const jobs = sql`select * from (${unionAll(sql, sources)}) j where ${scanCondition(sql, filter) ?? sql`true`}`;
    if (action === "rerun")
      return sql`select id, false as parent, unfit from (${withRerunFault(sql, jobs)}) j`;
    const unfit = {
      kill: sql`when state in ('scheduled', 'ready') then 'Not running' when stop = 'kill' then 'Being killed already'`,
      cancel: sql`when state = 'running' then 'Started already' when stop is not null then 'Being stopped already'`,
    }[action];
    return sql`
      select id, case when finished_at is not null then 'Finished already' ${unfit} end as unfit,
        state = 'parked' and exists (select from signalbox.job where id = j.id and waits_for = 'work-items') as parent
      from (${jobs}) j`;
  },

  async apply(tx, ids, { action, actor }): Promise<Applied> {
    if (action === "rerun") return { done: await rerunMany(tx, ids) };
    // A job whose node has been asked already is someone else's doing.
    const unasked = await tx<{ id: string }[]>`
      select id from signalbox.job
      where id = any (${ids}::int8[]) and (stop is null or stop_holds or stop = 'cancel' and ${action}::text = 'kill')
      order by id for update`;
    const chosen = unasked.map((job) => job.id);
    const workItems = await countRunningBelow(tx, chosen);
    const { ended, requested } = await stopJobs(tx, chosen, action, actor);
    return { done: ended.length + requested.length, asked: requested, workItems };
  },

  async follow(tx, asked, action): Promise<Answers> {
    // One statement, since a job moves from one table to the other. One that starts before its cancel runs on.
    const fates = await tx<{ id: string; answered: boolean }[]>`
      select id, false as answered from signalbox.job
      where id = any (${asked}::int8[]) and stop is not null and (${action}::text = 'kill' or state <> 'running')
      union all
      select id, true from signalbox.job_history
      where id = any (${asked}::int8[]) and state in ('killed', 'cancelled')`;
    return {
      unanswered: fates.filter(({ answered }) => !answered).map(({ id }) => id),
      skipped: asked.length - fates.length,
    };
  },
};
