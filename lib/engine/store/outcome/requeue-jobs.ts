import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { isHeld } from "../claim/held-rules";
import { wakeNodes } from "../enqueue/wake-nodes";
import { tellOwners, type OwnedJob } from "../owners";
import { counts, jsonOrNull, type Outcome } from "./outcome";

type Requeue = Omit<Outcome, "claim">;

/** Records attempts that did not end their job. The caller holds the jobs' rows. */
async function recordAttempts(sql: Queryable, outcomes: readonly Requeue[]): Promise<void> {
  const ended = outcomes.flatMap(({ jobId, attempt }) => (attempt ? [{ jobId, ...attempt }] : []));
  if (ended.length === 0) return;
  await byIndex(
    sql,
    sql`
    insert into signalbox.attempt (job_id, number, task, outcome, node, release, worker, started_at, finished_at, error,
      stack, log)
    select j.id, j.attempts + 1, j.task, a.outcome, a.node, a.release, a.worker, to_timestamp(a.started_ms / 1000),
      to_timestamp(a.finished_ms / 1000), a.error::json, a.stack::json, a.log::json
    from unnest(
      ${ended.map((a) => a.jobId)}::bigint[], ${ended.map((a) => a.outcome)}::text[],
      ${ended.map((a) => a.node)}::text[], ${ended.map((a) => a.release)}::text[], ${ended.map((a) => a.worker)}::text[],
      ${ended.map((a) => a.startedAt)}::float8[], ${ended.map((a) => a.finishedAt)}::float8[],
      ${ended.map((a) => jsonOrNull(a.error))}::text[], ${ended.map((a) => jsonOrNull(a.stack))}::text[],
      ${ended.map((a) => jsonOrNull(a.log))}::text[]
    ) as a (job_id, outcome, node, release, worker, started_ms, finished_ms, error, stack, log)
    join signalbox.live_job j on j.id between a.job_id and a.job_id`,
  );
}

/**
 * Ends the claim on jobs that are to run again, or to park. One that is released keeps its due time, and so its place in
 * the queue. The caller holds the jobs' rows, and has checked their claims.
 */
export async function requeueJobs(sql: Queryable, outcomes: readonly Requeue[]): Promise<void> {
  if (outcomes.length === 0) return;
  await recordAttempts(sql, outcomes);
  const rows = outcomes.map(({ jobId, attempt, next }) => ({
    id: jobId,
    ...next,
    forOwner: undefined,
    // A job that waits for a callback is due when that times out.
    ...(next.kind === "callback" && { delayMs: next.timeoutMs }),
    counted: Number(counts(attempt)),
    lost: Number(attempt?.outcome === "lost"),
  }));
  const requeued = await byIndex(
    sql,
    sql<(OwnedJob & { state: string })[]>`
    update signalbox.live_job j
    set node_id = null, claim = null, claimed_at = null, worker = null, backend = null, started_at = null, log = null,
      progress = null, attempts = j.attempts + r.counted, losses = least(j.losses + r.lost, 100),
      failures = case r.kind when 'retry' then j.failures + 1 when 'continue' then 0 else j.failures end,
      retries = case when r.kind <> 'continue' then j.retries end,
      run_at = case when r."delayMs" is not null then now() + r."delayMs" * interval '1 ms'
                    when r.kind = 'continue' then now() else j.run_at end,
      held = r."on" is null and ${isHeld(sql)},
      state = case when r."on" is not null then 'parked' when r."delayMs" > 0 or ${isHeld(sql)} then 'scheduled' else 'ready' end,
      first_task = case when r.task is null then j.first_task else coalesce(j.first_task, j.task) end,
      concurrency_key = case when r.task is null then j.concurrency_key else signalbox.concurrency_key(
        (select settings from signalbox.catalogue where kind = 'task' and name = r.task),
        coalesce(r.payload::json, j.step_payload, j.payload)) end,
      step_payload = coalesce(r.payload::json, j.step_payload),
      first_queue = case when r.payload is null then j.first_queue else coalesce(j.first_queue, j.queue) end,
      waits_for = case when r.kind in ('snooze', 'callback', 'work-items', 'steps') then r.kind end, parked_on = r."on",
      resumed = case when r.kind in ('retry', 'release', 'snooze', 'steps') then j.resumed end,
      task = coalesce(r.task, j.task), queue = coalesce(r.queue, j.queue)
    from jsonb_to_recordset(${JSON.stringify(rows)}::text::jsonb)
      as r (id bigint, kind text, "delayMs" float8, task text, queue text, payload text, "on" bigint, counted integer,
        lost integer)
    where j.id between r.id and r.id
    returning j.id, j.state, j.task, j.delivery_id as "deliveryId", j.item_of as "itemOf", j.waits_for as "waitsFor",
      j.parked_on as "parkedOn", j.parent_id as "parentId", j.has_steps as "hasSteps"`,
  );
  const byId = new Map(requeued.map((job) => [job.id, job]));
  const jobs = outcomes.flatMap(({ jobId, next }) => {
    const job = byId.get(jobId);
    return job ? { ...job, next } : [];
  });
  await tellOwners(jobs, (hooks, own) => hooks.requeued?.(sql, own));
  await wakeNodes(sql, requeued);
}
