import type { Fragment } from "postgres";
import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { markSteps, readJobs, updateJobs } from "../../../engine/store";
import { SignalboxError } from "../../../model/errors";
import { groupBy } from "../../../model/group-by";
import { wakeJobs } from "../waits/wake-jobs";
import { currentPlan, latestHolder, plannedSteps, rerunIsGone } from "./plan";

interface Carry {
  id: string;
  fromId: string;
}

/** Gives each rerun the earlier job's children that are still running. That locks them, so none ends unseen meanwhile. */
async function adoptChildren(tx: Queryable, pairs: Fragment): Promise<string[]> {
  const waiting = await byIndex(
    tx,
    tx<{ id: string; childId: string }[]>`
    select pair.id, s.child_id as "childId" from ${pairs}, lateral (${plannedSteps(tx, tx`pair.from_id`, tx`pair.plan`)}) s
    where s.state = 'waiting' and s.child_id is not null and s.error is null and not s.renewed`,
  );
  if (waiting.length === 0) return [];
  for (const steps of groupBy(waiting, ({ id }) => id))
    await updateJobs(
      tx,
      { id: steps.map(({ childId }) => childId), where: tx`j.stop is null` },
      { parentId: steps[0].id },
    );
  const parentId = [...new Set(waiting.map(({ id }) => id))];
  return (await readJobs(tx, { state: "live", parentId }, ["id"])).map(({ id }) => id);
}

async function copySteps(tx: Queryable, carries: readonly Carry[]): Promise<void> {
  if (carries.length === 0) return;
  const pairs = tx`(
    select id, from_id, (select plan from signalbox.step_job where job_id = id) as plan
    from unnest(${carries.map(({ id }) => id)}::bigint[], ${carries.map(({ fromId }) => fromId)}::bigint[]) as c (id, from_id)
    offset 0) as pair`;
  const adopted = await adoptChildren(tx, pairs);
  const ifKept = (column: string): Fragment => tx`case when s.kept then s.${tx(column)} end`;
  await byIndex(
    tx,
    tx`
    insert into signalbox.step (job_id, name, kind, position, has_undo, keys, names_key, state, seed, child_id, due_at, started_at,
      tries, began_after, final, kept_from, next_position, settled, finished_at, result, error, error_fields, ended_by)
    select pair.id, s.name, s.kind, s.position, s.has_undo, s.keys, s.names_key,
      case when s.kept or goes_on then s.state else 'pending' end,
      case when s.renewed then gen_random_uuid() else s.seed end,
      -- A child that has not completed is resumed, with the steps that it has finished.
      case when not s.renewed or s.state = 'failed' and (pair.plan ->> 'fresh' = 'true') is not true then s.child_id end,
      case when s.kept or s.kind = 'sleep' and not s.renewed then s.due_at end,
      case when s.kept or goes_on then s.started_at end, case when s.kept or goes_on then s.tries else 0 end,
      case when s.kept or goes_on then s.began_after else 0 end, s.kept and s.final,
      case when s.kept then coalesce(s.kept_from, s.job_id) end, ${ifKept("next_position")}, ${ifKept("settled")},
      ${ifKept("finished_at")}, ${ifKept("result")}, ${ifKept("error")}, ${ifKept("error_fields")}, ${ifKept("ended_by")}
    from ${pairs}, lateral (${plannedSteps(tx, tx`pair.from_id`, tx`pair.plan`)}) s,
      lateral (select s.state = 'waiting' and s.child_id = any (${adopted}::bigint[]) as goes_on) as child`,
  );
  // Its steps are the rerun's now, so an undo that has failed is no longer open.
  await byIndex(
    tx,
    tx`
    update signalbox.step_job set undo = 'settled' where job_id = any (${carries.map(({ fromId }) => fromId)}::bigint[]) and undo = 'failed'`,
  );
}

/** A delivery's job may be rerun as another task, to which the steps mean nothing. */
async function ofSameTask<Pair extends { id: string; rerunOf: string }>(
  tx: Queryable,
  pairs: Pair[],
): Promise<Pair[]> {
  if (pairs.length === 0) return [];
  const id = pairs.flatMap(({ id, rerunOf }) => [id, rerunOf]);
  const jobs = await readJobs(tx, { state: "any", id }, ["id", "task", "firstTask"]);
  const taskOf = new Map(jobs.map(({ id, task, firstTask }) => [id, firstTask ?? task]));
  return pairs.filter(({ id, rerunOf }) => taskOf.get(id) === (taskOf.get(rerunOf) ?? taskOf.get(id)));
}

/** Hands the steps of finished jobs to their new reruns. One whose earlier job is being undone gets them when that has ended. */
export async function carrySteps(
  tx: Queryable,
  reruns: readonly { id: string; rerunOf: string }[],
): Promise<void> {
  const withSteps = await byIndex(
    tx,
    tx<(Carry & { rerunOf: string })[]>`
    select * from (
      select id, rerun_of as "rerunOf", ${latestHolder(tx, tx`r.rerun_of`)} as "fromId"
      from unnest(${reruns.map(({ id }) => id)}::bigint[], ${reruns.map(({ rerunOf }) => rerunOf)}::bigint[]) as r (id, rerun_of)
      offset 0) r
    where "fromId" is not null`,
  );
  const found = await ofSameTask(tx, withSteps);
  if (found.length === 0) return;
  const further = found.filter(({ rerunOf, fromId }) => fromId !== rerunOf);
  const [live] = await readJobs(tx, { state: "live", id: further.map(({ fromId }) => fromId), limit: 1 }, [
    "id",
  ]);
  if (live)
    throw new SignalboxError(
      "conflict",
      `Job ${live.id} is a rerun of this job, has its steps, and is unfinished.`,
    );

  const [lost] = await byIndex(
    tx,
    tx<{ id: string; rerunId: string }[]>`
    select job_id as id, rerun_id as "rerunId" from signalbox.step_job
    where job_id = any (${found.map(({ fromId }) => fromId)}::bigint[]) and rerun_id is not null
      and (${currentPlan(tx)} ->> 'fresh' = 'true') is not true limit 1`,
  );
  if (lost)
    throw new SignalboxError("conflict", `Job ${lost.id} was not rerun. ${rerunIsGone(lost.rerunId)}`);

  const carried = await byIndex(
    tx,
    tx<(Carry & { waits: boolean })[]>`
    with earlier as (
      update signalbox.step_job f set rerun_id = r.id
      from unnest(${found.map(({ id }) => id)}::bigint[], ${found.map(({ fromId }) => fromId)}::bigint[]) as r (id, from_id)
      where f.job_id between r.from_id and r.from_id returning f.*
    ), added as (
      insert into signalbox.step_job (job_id, task, payload, context, seed, linger_ms, after_undo, plan)
      select rerun_id, task, payload, context, seed, linger_ms, case undo when 'under-way' then job_id else after_undo end,
        case when after_undo is not null and ${currentPlan(tx)} = '{}' then plan else ${currentPlan(tx)} end
      from earlier
    ), marked as (${markSteps(
      tx,
      found.map(({ id }) => ({ id, claim: null })),
    )})
    select rerun_id as id, job_id as "fromId", (undo = 'under-way' or after_undo is not null) is true as waits from earlier`,
  );
  await copySteps(
    tx,
    carried.filter(({ waits }) => !waits),
  );
}

/** For jobs whose undos have just ended. */
export async function carryAfterUndos(tx: Queryable, ids: readonly string[]): Promise<void> {
  const carries = await byIndex(
    tx,
    tx<Carry[]>`
    update signalbox.step_job f set after_undo = null
    from (select job_id, after_undo from signalbox.step_job where after_undo = any (${ids}::bigint[]) offset 0) as waiting
    where f.job_id between waiting.job_id and waiting.job_id returning f.job_id as id, waiting.after_undo as "fromId"`,
  );
  await copySteps(tx, carries);
  await wakeJobs(
    tx,
    carries.map(({ id }) => id),
  );
  // One of those may have been rerun in its turn while that statement waited for it.
  if (carries.length > 0) await carryAfterUndos(tx, ids);
}
