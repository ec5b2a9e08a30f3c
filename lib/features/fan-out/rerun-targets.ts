import { transaction, type Queryable } from "../../../db/connection";
import {
  addJobs,
  keyInUse,
  markRerun,
  noSuchJob,
  requeueJobs,
  rerunJobs,
  selectJobs,
  type Rerun,
} from "../../engine/store";
import { SignalboxError } from "../../model/errors";
import { countsOf, readFanOut, readParents, type StoredFanOut } from "./stored-fan-out";

// A rerun of targets is a new job that is parked from the outset, on a fan-out of those targets alone. The
// coordinator's handler does not run again. Each failed item is rerun once, under the lock of its fan-out.

interface Choice {
  /** Of the failed items, only these. */
  items?: readonly string[];
  /** Also the targets that were cancelled. */
  cancelled?: boolean;
  /** A stage that had itself fanned out goes on from where it was, and does not start afresh. */
  nested?: boolean;
}

type Copy = Pick<StoredFanOut, "id" | "jobId">;

/** Copies the chosen targets, each with the stage that it stopped at and the result before that. */
async function copyTargets(tx: Queryable, from: StoredFanOut, to: Copy, choice: Choice): Promise<number> {
  const { id: toId, jobId } = to;
  const id = tx`${from.id}::bigint`;
  const failed = tx`fan_out_id = ${id} and state in ('failed', 'killed')`;
  const cancelled = tx`
    union all (
      select generate_series(0, ${from.total - 1}::integer)
      except select position from signalbox.work_item
      where fan_out_id = ${id} and (state in ('failed', 'killed') or state = 'completed' and stage = ${from.stages.length - 1}::integer))`;
  const fannedOut = tx`coalesce(
    (select w.job_id from signalbox.work_item w
     where w.fan_out_id = ${id} and w.position = p.position and w.state <> 'completed'
       and exists (select from signalbox.fan_out where job_id = w.job_id and state = 'settled') limit 1),
    case when passed.stage is null then t.resumes_job_id end)`;
  const chosen = await tx<{ id: string; position: number }[]>`
    update signalbox.work_item set rerun_job_id = ${jobId}::bigint
    where ${failed} and rerun_job_id is null ${choice.items ? tx`and job_id = any (${choice.items}::bigint[])` : tx``}
    returning job_id as id, position`;
  const reruns = chosen.map((item) => ({ id: jobId, rerunOf: item.id }));
  await markRerun(tx, reruns);
  const { count } = await tx`
    insert into signalbox.fan_out_target (fan_out_id, position, first_stage, target, previous, resumes_job_id)
    select ${toId}::bigint, row_number() over (order by p.position) - 1, coalesce(passed.stage + 1, t.first_stage),
      t.target, case when passed.stage is null then t.previous else passed.result end,
      ${choice.nested ? fannedOut : null}::bigint
    from (select unnest(${chosen.map((item) => item.position)}::integer[]) as position ${choice.cancelled ? cancelled : tx``}) as p
    cross join lateral (select * from signalbox.fan_out_target where fan_out_id = ${id} and position = p.position limit 1) as t
    left join lateral (
      select stage, result from signalbox.work_item where fan_out_id = ${id} and position = p.position and state = 'completed'
      order by stage desc limit 1) as passed on true`;
  return count;
}

/** Parks a job that this transaction has made on the chosen targets, and returns how many they are. */
async function parkOn(tx: Queryable, jobId: string, from: StoredFanOut, choice: Choice): Promise<number> {
  const [{ id }] = await tx<[{ id: string }]>`
    insert into signalbox.fan_out (job_id, state, stages, input, max_parallel, tolerate, on_settled, item_bytes)
    select ${jobId}::bigint, 'staged', stages, input, max_parallel, tolerate, on_settled, item_bytes
    from signalbox.fan_out where id = ${from.id}::bigint returning id`;
  const targets = await copyTargets(tx, from, { id, jobId }, choice);
  await tx`update signalbox.fan_out set total = ${targets}::integer where id = ${id}::bigint`;
  await requeueJobs(tx, [{ jobId, attempt: null, next: { kind: "work-items", on: id } }]);
  return targets;
}

/** A schedule's job cannot be rerun apart from its delivery, so its targets go on under a copy of it. */
async function rerunParent(tx: Queryable, jobId: string): Promise<Rerun | undefined> {
  const rerun = (await rerunJobs(tx, [jobId])).get(jobId);
  if (rerun) return rerun;
  const id = await copyParent(tx, jobId);
  return id === undefined ? undefined : { id, created: true };
}

/** Reruns a settled job's failed targets. `targets` is 0 if that was done before, by the job `id`. */
export function rerunTargets(
  sql: Queryable,
  jobId: string,
  cancelled: boolean,
): Promise<{ id: string; targets: number }> {
  const refuse = (why: string): SignalboxError => new SignalboxError("conflict", `Job ${jobId} ${why}.`);
  return transaction(sql, async (tx) => {
    const fan = await readFanOut(tx, jobId, { lock: true });
    if (fan.rerunJobId !== null) return { id: fan.rerunJobId, targets: 0 };
    if (fan.state !== "settled") throw refuse("still has targets in flight");
    if (fan.reports) throw refuse("makes a subscription's report: rerun the delivery");
    const rerun = await rerunParent(tx, jobId);
    if (!rerun) throw noSuchJob(jobId);
    if (rerun.keyInUse) throw keyInUse(jobId, rerun.id);
    if (!rerun.created) throw refuse(`is being run again already, by job ${rerun.id}`);

    const targets = await parkOn(tx, rerun.id, fan, { cancelled });
    if (targets === 0) {
      const hint = countsOf(fan).cancelled > 0 ? ": pass cancelled to rerun the cancelled ones" : "";
      throw refuse(`has no failed targets${fan.failed > 0 ? " that have not been rerun" : ""}${hint}`);
    }
    await tx`update signalbox.fan_out set rerun_job_id = ${rerun.id}::bigint where id = ${fan.id}::bigint`;
    return { id: rerun.id, targets };
  });
}

/**
 * Goes on with every target of a stopped fan-out that has not completed. If some are still in flight, that follows
 * when they have ended. False if someone else has seen to it.
 */
export async function resumeFanOut(tx: Queryable, jobId: string): Promise<boolean> {
  const fan = await readFanOut(tx, jobId, { lock: true });
  if (fan.rerunJobId !== null) return false;
  if (fan.state !== "settled") {
    await tx`update signalbox.fan_out set resumes = true where id = ${fan.id}::bigint`;
    return !fan.resumes;
  }
  const rerun = (await rerunJobs(tx, [jobId], { once: true })).get(jobId);
  if (!rerun?.created) return false;
  await resumeIn(tx, rerun.id, fan);
  return true;
}

/** With no target left it still settles, so that the job ends as completed and its `onSettled` runs. */
async function resumeIn(tx: Queryable, jobId: string, fan: StoredFanOut): Promise<void> {
  await parkOn(tx, jobId, fan, { cancelled: true, nested: true });
  await tx`update signalbox.fan_out set rerun_job_id = ${jobId}::bigint where id = ${fan.id}::bigint`;
}

/** Of the first items that this transaction has made for the next `count` targets, parks those that resume a fan-out. */
export async function resumeNested(tx: Queryable, fan: StoredFanOut, count: number): Promise<void> {
  const { id: fanOutId, started: first } = fan;
  const item = selectJobs(tx, { state: "live", itemOf: fanOutId, where: tx`j.item_position = t.position` });
  const items = await tx<{ id: string; resumes: string }[]>`
    select (select id from (${item}) item), resumes_job_id as resumes
    from signalbox.fan_out_target t
    where fan_out_id = ${fanOutId}::bigint and position >= ${first}::integer and position < ${first + count}::integer
      and resumes_job_id is not null
      and exists (select from signalbox.fan_out where job_id = t.resumes_job_id and state = 'settled' and rerun_job_id is null)`;
  for (const { id, resumes } of items) await resumeIn(tx, id, await readFanOut(tx, resumes, { lock: true }));
}

/** A new job that shows as the parent does, which may still be parked. None if the parent has left history. */
async function copyParent(tx: Queryable, id: string): Promise<string | undefined> {
  const [copy] = await addJobs(
    tx,
    {
      task: tx`coalesce(j.first_task, j.task)`,
      queue: tx`coalesce(j.first_queue, j.queue)`,
      priority: tx`j.priority`,
      payload: tx`j.payload`,
      tags: tx`j.tags`,
      name: tx`j.name`,
      rule: tx`j.rule`,
      depth: tx`j.depth`,
      rerunOf: id,
      concurrencyKey: "",
    },
    tx`from (${selectJobs(tx, { state: "any", id })}) j`,
  );
  return copy?.id;
}

/**
 * Reruns those of these jobs that are failed work items, so that their targets go on through the later stages.
 * The items of one fan-out share one new job. Other ids are left out.
 */
export function rerunItems(
  sql: Queryable,
  ids: readonly string[],
  { nested }: Pick<Choice, "nested"> = {},
): Promise<Map<string, Rerun>> {
  return transaction(sql, async (tx) => {
    const parents = await readParents(tx, ids, tx`not f.reports and f.state not in ('staged', 'expired')`);
    const reruns = new Map<string, Rerun>();
    for (const parent of parents) {
      const fan = await readFanOut(tx, parent.id, { lock: true });
      const items = await tx<{ id: string; rerunId: string | null }[]>`
        select job_id as id, rerun_job_id as "rerunId" from signalbox.work_item
        where fan_out_id = ${fan.id}::bigint and state in ('failed', 'killed') and job_id = any (${ids}::bigint[])`;
      const open = items.filter((item) => item.rerunId === null).map((item) => item.id);
      // A failed item is kept for longer than a parent that tolerated it, and then stands in for it.
      const copyId = open[0] && ((await copyParent(tx, parent.id)) ?? (await copyParent(tx, open[0])));
      if (copyId) await parkOn(tx, copyId, fan, { items: open, nested });
      for (const { id, rerunId } of items) {
        const follow = rerunId ?? copyId;
        if (follow) reruns.set(id, { id: follow, created: rerunId === null });
      }
    }
    return reruns;
  });
}
