import { stopJobs } from "../../jobs/stop-jobs";
import { JOB_ACTIONS, type JobAction } from "../../model/api/bulk";
import { jobFilterSchema, type JobFilter } from "../../model/api/jobs";
import { isFinished } from "../../model/states";
import { WRITE_TASK } from "../../model/sync";
import { strictObject } from "../../model/validate";
import type { Answers, Applied, BulkTarget } from "../bulk/target";
import { unionAll } from "../fragments";
import { finishedSource, liveSource, scanCondition } from "./job-sources";
import { rerunMany } from "./rerun";

export const jobsTarget: BulkTarget<JobFilter, unknown, JobAction> = {
  actions: JOB_ACTIONS,
  filter: jobFilterSchema,
  options: strictObject({}),

  matching(sql, { action, filter }) {
    const sources = filter.state
      ? [...new Set(filter.state)].map((state) =>
          (isFinished(state) ? finishedSource : liveSource)(sql, filter, state),
        )
      : [liveSource(sql, filter), finishedSource(sql, filter)];
    const fits = {
      kill: sql`state in ('prefetched', 'running', 'parked') and stop is distinct from 'kill'`,
      cancel: sql`state in ('scheduled', 'ready', 'prefetched', 'parked') and stop is null`,
      // A job that has been rerun is stood for by its rerun, which may match in its own right.
      rerun: sql`finished_at is not null and task <> ${WRITE_TASK} and rerun_id is null and (delivery_id is null or state <> 'completed')`,
    }[action];
    return sql`
      select id, ${fits} as fits from (${unionAll(sql, sources)}) j
      where ${scanCondition(sql, filter) ?? sql`true`}`;
  },

  async apply(tx, ids, { action, actor }): Promise<Applied> {
    if (action === "rerun") return { done: await rerunMany(tx, ids) };
    // A job whose node has been asked already is someone else's doing.
    const unasked = await tx<{ id: string }[]>`
      select id from signalbox.job
      where id = any (${ids}::int8[]) and (stop is null or stop = 'cancel' and ${action}::text = 'kill')
      order by id for update`;
    const { ended, requested } = await stopJobs(
      tx,
      unasked.map((job) => job.id),
      action,
      actor,
    );
    return { done: ended.length + requested.length, asked: requested };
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
