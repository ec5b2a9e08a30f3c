import { arrayText } from "../../db/array-text";
import type { Queryable } from "../../db/connection";
import type { JobError } from "../model/evidence";
import type { FinishedState } from "../model/states";
import { counts, jsonOrNull, type EndedAttempt } from "./outcome";

export interface Finish {
  jobId: string;
  /** Null for a job that no node holds. */
  claim: string | null;
  state: FinishedState;
  attempt: EndedAttempt | null;
  stopBy?: string;
  /** Of a parked job, which ends without running again. The result is JSON text. */
  result?: string;
  error?: JobError;
}

const errorOf = (finish: Finish): JobError | undefined => finish.attempt?.error ?? finish.error;

/** What a fan-out groups its failures by. */
function errorLine(error: JobError | undefined): string | undefined {
  return error && `${error.name}: ${error.message.slice(0, 200)}`.replace(/[\0\p{Surrogate}]/gu, "\uFFFD");
}

/**
 * Moves jobs to history: the one way that a job ends. A job whose claim has changed is left alone. The end of a work
 * item is noted for its fan-out in the same statement, with one note to each batch.
 *
 * The claim is a column of the `unnest`, compared by `is not distinct from`. With `=`, stale statistics have the
 * planner expect no rows, and the join turns quadratic.
 */
export async function finishJobs(sql: Queryable, finishes: readonly Finish[]): Promise<void> {
  if (finishes.length === 0) return;
  const column = (read: (finish: Finish) => string | number | null | undefined): string =>
    arrayText(finishes, read);
  await sql`
    with finished as (
      delete from signalbox.job j
      using unnest(
        ${column((f) => f.jobId)}::text::bigint[], ${column((f) => f.claim)}::text::bigint[], ${column((f) => f.state)}::text::text[],
        ${column((f) => Number(counts(f.attempt) || f.result !== undefined))}::text::integer[], ${column((f) => f.attempt?.outcome)}::text::text[],
        ${column((f) => f.attempt?.node)}::text::text[], ${column((f) => f.attempt?.worker)}::text::text[],
        ${column((f) => f.attempt && Math.round(f.attempt.startedAt * 1000))}::text::bigint[],
        ${column((f) => f.attempt && Math.round(f.attempt.finishedAt * 1000))}::text::bigint[],
        ${column((f) => f.attempt?.result ?? f.result)}::text::text[], ${column((f) => jsonOrNull(errorOf(f)))}::text::text[],
        ${column((f) => jsonOrNull(f.attempt?.stack))}::text::text[], ${column((f) => jsonOrNull(f.attempt?.log))}::text::text[],
        ${column((f) => jsonOrNull(f.attempt?.progress))}::text::text[], ${column((f) => f.stopBy)}::text::text[],
        ${column((f) => errorLine(errorOf(f)))}::text::text[], ${column((f) => f.attempt?.rule)}::text::text[]
      ) as f (id, claim, state, counted, outcome, node, worker, started_us, finished_us, result, error, stack, log,
        progress, stop_by, error_line, rule)
      where j.id = f.id and j.claim is not distinct from f.claim
      returning j.id, coalesce(to_timestamp(f.finished_us / 1e6::float8), now()) as finished_at, j.run_at, j.created_at, j.priority,
        j.attempts + f.counted as attempts,
        case when j.delivery_id is not null then 'deliveries'
             when f.state in ('failed', 'killed') then 'failed' else 'completed' end as retention,
        f.state, coalesce(j.first_task, j.task) as task, coalesce(j.first_queue, j.queue) as queue, j.payload,
        f.result::json, f.error::json,
        f.outcome, f.node, f.worker, to_timestamp(f.started_us / 1e6::float8) as started_at, f.stack::json, f.log::json,
        coalesce(f.progress::json, j.progress) as progress,
        case when f.state in ('killed', 'cancelled') then coalesce(f.stop_by, j.stop_by) end as stop_by,
        j.name, j.key, nullif(coalesce(f.rule, j.rule), '') as rule, j.depth, j.delivery_id, j.parent_id, j.rerun_of,
        j.item_of, j.item_position, j.item_stage, f.error_line
    ), items as (
      insert into signalbox.work_item (fan_out_id, job_id, position, stage, state, result, error)
      select item_of, id, item_position, item_stage, state, result::text, error_line from finished where item_of is not null
      returning fan_out_id, position, stage, state
    ), noted as (
      insert into signalbox.fan_out_inbox (fan_out_id, positions, stages, states)
      select fan_out_id, array_agg(position), array_agg(stage), array_agg(state) from items group by fan_out_id
    )
    insert into signalbox.job_history (id, finished_at, run_at, created_at, priority, attempts, retention, state, task,
      queue, payload, result, error, outcome, node, worker, started_at, stack, log, progress, stop_by, name, key, rule,
      depth, delivery_id, parent_id, rerun_of)
    select id, finished_at, run_at, created_at, priority, attempts, retention, state, task, queue, payload, result, error,
      outcome, node, worker, started_at, stack, log, progress, stop_by, name, key, rule, depth, delivery_id, parent_id, rerun_of
    from finished`;
}
