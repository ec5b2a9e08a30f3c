import { allByIndex, byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { markSteps, selectJobs, unbatchJobs, type ClaimedJob } from "../../../engine/store";
import type { KeptContext, Opened, Refused } from "../model/journal";
import { holdsUndoUp } from "../undo/start-undo";
import { byJob, bytesBefore, recordColumns, REPLY_BYTES, type RecordRow } from "./records";

export interface Opening {
  job: ClaimedJob;
  context: KeptContext;
  /** Of an undo's job. */
  undoes?: string;
}

export type Found = Omit<Opened, "retries" | "backoff"> & { task: string };

async function readUndone(sql: Queryable, jobId: string): Promise<Pick<Found, "undone" | "mustWait">> {
  type Row = { task: string; queue: string; attempt: number; rule: string | null; payload: string | null };
  const [row] = await byIndex(
    sql,
    sql<(Row & { context: KeptContext | null; mustWait: boolean })[]>`
    select f.task, j.queue, j.attempts as attempt, j.rule, coalesce(f.payload, j.payload)::text as payload, f.context,
      exists (select from signalbox.step s where s.job_id = f.job_id and ${holdsUndoUp(sql)}) as "mustWait"
    from signalbox.step_job f left join (${selectJobs(sql, { state: "finished", id: jobId })}) j on true
    where f.job_id = ${jobId}::bigint`,
  );
  const { payload, context, mustWait, ...job } = row as NonNullable<typeof row>;
  return { mustWait, undone: { job: { id: jobId, ...job }, payload, context: context ?? {} } };
}

/**
 * Puts each job's steps under its present claim, and reads them. That waits for any write of an earlier attempt, and
 * refuses all later ones. It gives nothing for a job whose claim has changed.
 */
export async function openSteps(
  sql: Queryable,
  all: readonly Opening[],
): Promise<(Found | Refused | undefined)[]> {
  const jobs = all.map(({ job }) => job);
  const batched = jobs.filter((job) => job.batch !== undefined);
  if (batched.length > 0) await unbatchJobs(sql, { id: batched.map(({ id }) => id) });
  for (const job of batched) job.batch = undefined;

  const asked = all.map(({ job, context, undoes }) => ({
    id: job.id,
    context: JSON.stringify(context),
    undoes,
  }));
  const owners = all.map(({ job, undoes }) => undoes ?? job.id);
  const unread = sql`s.settled is not null and s.before >= ${REPLY_BYTES}::integer`;
  const [marked, , heads, steps] = await allByIndex(sql, [
    sql<{ id: string }[]>`
      with marked as (${markSteps(sql, jobs)}), asked as materialized (
        select * from marked join json_to_recordset(${JSON.stringify(asked)}::text::json)
          as a (id bigint, context text, undoes bigint) using (id)
      ), own as (
        insert into signalbox.step_job as f (job_id, claim, task, payload, context)
        select id, claim, task, step_payload, context::json from asked where undoes is null
        on conflict (job_id) do update set claim = excluded.claim, payload = excluded.payload, context = excluded.context
        where f.task = excluded.task and (f.claim is null or f.payload::text is not distinct from excluded.payload::text)
      ), of_undos as (
        update signalbox.step_job f set claim = a.claim from asked a
        where f.job_id between a.undoes and a.undoes and f.undo_job_id = a.id)
      select id from marked`,
    sql`delete from signalbox.step_wake where job_id = any (${jobs.map(({ id }) => id)}::bigint[])`,
    sql<Omit<Found, "steps">[]>`
      select job_id as "jobId", claim, task, seed, linger_ms as "lingerMs", after_undo is not null as "mustWait"
      from signalbox.step_job where job_id = any (${owners}::bigint[])`,
    sql<RecordRow[]>`
      select ${recordColumns(sql, unread)} from unnest(${owners}::bigint[]) as owner (id), lateral (
        select *, ${bytesBefore(sql, sql`order by settled`)} as before from signalbox.step s where job_id = owner.id) s`,
  ]);

  const [held, stepsOf] = [new Set(marked.map(({ id }) => id)), byJob(steps)];
  const headOf = new Map(heads.map((head) => [head.jobId, head]));
  return Promise.all(
    all.map(async ({ job, undoes }) => {
      const head = headOf.get(undoes ?? job.id);
      if (!held.has(job.id)) return undefined;
      if (head?.claim === job.claim)
        return {
          ...head,
          steps: stepsOf.get(head.jobId) ?? [],
          ...(undoes && (await readUndone(sql, undoes))),
        };
      if (undoes) return { refused: `This job is not the undo of job ${undoes}` };
      return {
        refused: `the job has steps from before a hand-off, in task ${head?.task}. Only one task of a job can have steps: run the other as a child, by ctx.step.job`,
      };
    }),
  );
}

/** Whether any live node has this task. */
export async function isDeclared(sql: Queryable, task: string): Promise<boolean> {
  const nodes = await sql`
    select from signalbox.node where lease_until > now() and declares -> 'tasks' @> to_jsonb(${task}::text) limit 1`;
  return nodes.length > 0;
}
