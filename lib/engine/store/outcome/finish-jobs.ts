import { arrayText } from "../../../../db/array-text";
import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import type { JobError } from "../../../model/evidence";
import type { FinishedState } from "../../../model/states";
import { toStorable } from "../../../model/storable-text";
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
  return error && toStorable(`${error.name}: ${error.message.slice(0, 200)}`);
}

/** An attempt on this node that completed its job, and left at most a result. */
function isPlain(finish: Finish, node: string | null): boolean {
  const { attempt } = finish;
  if (finish.state !== "completed" || attempt?.outcome !== "completed" || attempt.node !== node) return false;
  return (errorOf(finish) ?? attempt.stack ?? attempt.log ?? attempt.progress ?? attempt.rule) === undefined;
}

/**
 * Moves jobs to history, however they have ended. A job whose claim has changed is left alone. The end of a work
 * item is noted for its fan-out in the same statement, with one note to each batch.
 *
 * Plain outcomes go last, so the columns that only the others need stop short, and `unnest` pads them with nulls.
 */
export async function finishJobs(sql: Queryable, finishes: readonly Finish[]): Promise<void> {
  if (finishes.length === 0) return;
  const node = finishes[0]?.attempt?.node ?? null;
  const [plain, others]: [Finish[], Finish[]] = [[], []];
  for (const finish of finishes) (isPlain(finish, node) ? plain : others).push(finish);
  const all = others.concat(plain);
  // Small numbers are much quicker to write and to read.
  const baseMs = Math.floor(finishes[0]?.attempt?.startedAt ?? 0);
  const micros = (ms: number): number => Math.round((ms - baseMs) * 1000);
  await byIndex(
    sql,
    sql`
    with f as not materialized (
      select unnest(${`{${all.map((f) => f.jobId).join()}}`}::text::bigint[]) as id,
        unnest(${arrayText(all, (f) => f.claim)}::text::bigint[]) as claim,
        unnest(${arrayText(all, (f) => f.attempt?.worker)}::text::text[]) as worker,
        unnest(${arrayText(all, (f) => f.attempt && micros(f.attempt.startedAt))}::text::bigint[]) as started_us,
        unnest(${arrayText(all, (f) => f.attempt && micros(f.attempt.finishedAt))}::text::bigint[]) as finished_us,
        unnest(${arrayText(all, (f) => f.attempt?.result ?? f.result)}::text::json[]) as result,
        unnest(${arrayText(others, (f) => f.state)}::text::text[]) as state,
        unnest(${arrayText(others, (f) => Number(counts(f.attempt) || f.result !== undefined))}::text::integer[]) as counted,
        unnest(${arrayText(others, (f) => f.attempt?.outcome)}::text::text[]) as outcome,
        unnest(${arrayText(others, (f) => f.attempt?.node)}::text::text[]) as node,
        unnest(${arrayText(others, (f) => jsonOrNull(errorOf(f)))}::text::json[]) as error,
        unnest(${arrayText(others, (f) => jsonOrNull(f.attempt?.stack))}::text::json[]) as stack,
        unnest(${arrayText(others, (f) => jsonOrNull(f.attempt?.log))}::text::json[]) as log,
        unnest(${arrayText(others, (f) => jsonOrNull(f.attempt?.progress))}::text::json[]) as progress,
        unnest(${arrayText(others, (f) => f.stopBy)}::text::text[]) as stop_by,
        unnest(${arrayText(others, (f) => errorLine(errorOf(f)))}::text::text[]) as error_line,
        unnest(${arrayText(others, (f) => f.attempt?.rule)}::text::text[]) as rule
    ), finished as (
      delete from signalbox.job j using f
      where j.id between f.id and f.id and j.claim is not distinct from f.claim
      returning j.id, coalesce(to_timestamp((${baseMs * 1000}::bigint + f.finished_us) / 1e6::float8), now()) as finished_at,
        j.run_at, j.created_at, j.priority, j.attempts + coalesce(f.counted, 1) as attempts,
        case when j.delivery_id is not null then 'deliveries'
             when f.state in ('failed', 'killed') then 'failed' else 'completed' end as retention,
        coalesce(f.state, 'completed') as state, coalesce(j.first_task, j.task) as task,
        coalesce(j.first_queue, j.queue) as queue, j.payload, f.result, f.error,
        case when f.state is null then 'completed' else f.outcome end as outcome,
        case when f.state is null then ${node}::text else f.node end as node, f.worker,
        to_timestamp((${baseMs * 1000}::bigint + f.started_us) / 1e6::float8) as started_at, f.stack, f.log,
        coalesce(f.progress, j.progress) as progress,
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
    from finished`,
  );
}
