import { transaction, type Queryable } from "../../db/connection";
import { noSuchJob } from "../jobs/job-state";
import { nudgeFanOuts } from "../jobs/park-jobs";
import { rerunJobs } from "../jobs/rerun-jobs";
import { SignalboxError } from "../model/errors";
import { countsOf, readFanOut, type StoredFanOut } from "./stored-fan-out";

export interface TargetRerun {
  /** The job to follow. */
  id: string;
  /** 0 if these targets have been rerun before, by that job. */
  targets: number;
}

/** Copies the targets that did not complete, each with the stage that it stopped at and the result before that. */
async function copyTargets(
  tx: Queryable,
  from: StoredFanOut,
  toId: string,
  cancelled: boolean,
): Promise<number> {
  const id = tx`${from.id}::bigint`;
  const positions = cancelled
    ? tx`select generate_series(0, ${from.total - 1}::integer) as position`
    : tx`select position from signalbox.work_item where fan_out_id = ${id} and state in ('failed', 'killed')`;
  const { count } = await tx`
    insert into signalbox.fan_out_target (fan_out_id, position, first_stage, target, previous)
    select ${toId}::bigint, row_number() over (order by p.position) - 1, coalesce(passed.stage + 1, t.first_stage),
      t.target, case when passed.stage is null then t.previous else passed.result end
    from (${positions}) as p
    cross join lateral (select * from signalbox.fan_out_target where fan_out_id = ${id} and position = p.position limit 1) as t
    left join lateral (
      select stage, result from signalbox.work_item where fan_out_id = ${id} and position = p.position and state = 'completed'
      order by stage desc limit 1) as passed on true
    where passed.stage is distinct from ${from.stages.length - 1}::integer`;
  return count;
}

/**
 * Starts a new job that is parked from the outset, on a fan-out of the failed targets alone, and with `cancelled`
 * also of those that were. The coordinator's handler does not run again.
 */
export function rerunTargets(sql: Queryable, jobId: string, cancelled: boolean): Promise<TargetRerun> {
  const refuse = (why: string): SignalboxError => new SignalboxError("conflict", `Job ${jobId} ${why}.`);
  return transaction(sql, async (tx) => {
    const fan = await readFanOut(tx, jobId, { lock: true });
    if (fan.rerunJobId !== null) return { id: fan.rerunJobId, targets: 0 };
    if (fan.state !== "settled") throw refuse("still has targets in flight");
    const counts = countsOf(fan);
    if (counts.failed === 0 && (!cancelled || counts.cancelled === 0)) {
      throw refuse(
        `has no failed targets${counts.cancelled > 0 ? ": pass cancelled to rerun the cancelled ones" : ""}`,
      );
    }
    if (fan.retention === "deliveries") throw refuse("belongs to a delivery: rerun the delivery");
    const rerun = (await rerunJobs(tx, [jobId])).get(jobId);
    if (!rerun) throw noSuchJob(jobId);
    if (!rerun.created) throw refuse(`is being run again already, by job ${rerun.id}`);

    const [{ id }] = await tx<[{ id: string }]>`
      insert into signalbox.fan_out (job_id, state, stages, input, max_parallel, tolerate, on_settled, item_bytes)
      select ${rerun.id}::bigint, 'running', stages, input, max_parallel, tolerate, on_settled, item_bytes
      from signalbox.fan_out where id = ${fan.id}::bigint returning id`;
    const targets = await copyTargets(tx, fan, id, cancelled);
    await tx`update signalbox.fan_out set total = ${targets}::integer where id = ${id}::bigint`;
    await tx`update signalbox.fan_out set rerun_job_id = ${rerun.id}::bigint where id = ${fan.id}::bigint`;
    await tx`
      update signalbox.job set state = 'parked', held = false, waits_for = 'work-items', parked_on = ${id}::bigint
      where id = ${rerun.id}::bigint`;
    await nudgeFanOuts(tx, [id]);
    return { id: rerun.id, targets };
  });
}
