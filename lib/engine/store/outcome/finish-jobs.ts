import type postgres from "postgres";
import { arrayText } from "../../../../db/array-text";
import { byIndex } from "../../../../db/by-index";
import { transaction, type Queryable } from "../../../../db/connection";
import { sequence } from "../../../../db/fragments";
import type { JobError } from "../../../model/jobs/evidence";
import type { FinishedState } from "../../../model/states";
import { isOwnedBy, owners, tellOwners, type EndedJob } from "../owners";
import { counts, jsonOrNull, type EndedAttempt, type Outcome } from "./outcome";

export interface Finish extends Pick<Outcome, "jobId" | "attempt" | "alone">, Pick<EndedJob, "spareRunning"> {
  /** Null for a job that no node holds. */
  claim: string | null;
  state: FinishedState;
  stopBy?: string;
  /** Of a parked job, which ends without running again. The result is JSON text. */
  result?: string;
  error?: JobError;
}

type Moved = Omit<EndedJob, "result" | "error"> & Pick<Finish, "claim">;

const errorOf = (finish: Finish): JobError | undefined => finish.attempt?.error ?? finish.error;
const resultOf = (finish: Finish): string | undefined => finish.attempt?.result ?? finish.result;

type Where = Pick<EndedAttempt, "node" | "release"> | null | undefined;

/** An attempt at this place that completed its job, and left at most a result. Nearly every job ends so. */
function isPlain(finish: Finish, where: Where): boolean {
  const { attempt } = finish;
  if (finish.state !== "completed" || attempt?.outcome !== "completed") return false;
  if (attempt.node !== where?.node || attempt.release !== where.release) return false;
  return (errorOf(finish) ?? attempt.stack ?? attempt.log ?? attempt.progress ?? attempt.rule) === undefined;
}

/**
 * A subquery with a row to each finish. Plain ones go last, so the columns that only the others need stop short, and
 * `unnest` pads them with nulls. With no others those columns are constants, which saves a sixth of the database's time.
 */
function batchOf(sql: Queryable, finishes: readonly Finish[], where: Where): postgres.Fragment {
  const [plain, others]: [Finish[], Finish[]] = [[], []];
  for (const finish of finishes) (isPlain(finish, where) ? plain : others).push(finish);
  const all = others.concat(plain);
  // Small numbers are much quicker to write and to read.
  const baseMs = Math.floor(finishes[0]?.attempt?.startedAt ?? 0);
  const micros = (ms: number): number => Math.round((ms - baseMs) * 1000);
  const usual = sql`
    unnest(${`{${all.map((f) => f.jobId).join()}}`}::text::bigint[]) as id,
    unnest(${arrayText(all, (f) => f.claim)}::text::bigint[]) as claim,
    unnest(${arrayText(all, (f) => f.attempt?.worker)}::text::text[]) as worker,
    unnest(${arrayText(all, (f) => f.attempt && micros(f.attempt.startedAt))}::text::bigint[]) as started_us,
    unnest(${arrayText(all, (f) => f.attempt && micros(f.attempt.finishedAt))}::text::bigint[]) as finished_us,
    unnest(${arrayText(all, resultOf)}::text::json[]) as result`;
  const base = sql`${baseMs * 1000}::bigint as base_us`;
  if (others.length === 0) {
    return sql`
      select *, ${base}, null::text as state, null::integer as counted, null::text as outcome, null::text as node,
        null::json as error, null::json as stack, null::json as log, null::json as progress, null::text as stop_by,
        null::text as rule, null::text as release
      from (select ${usual}) as usual`;
  }
  return sql`
    select ${usual}, ${base}, unnest(${arrayText(others, (f) => f.state)}::text::text[]) as state,
      unnest(${arrayText(others, (f) => Number(counts(f.attempt) || f.result !== undefined))}::text::integer[]) as counted,
      unnest(${arrayText(others, (f) => f.attempt?.outcome)}::text::text[]) as outcome,
      unnest(${arrayText(others, (f) => f.attempt?.node)}::text::text[]) as node,
      unnest(${arrayText(others, (f) => f.attempt?.release)}::text::text[]) as release,
      unnest(${arrayText(others, (f) => jsonOrNull(errorOf(f)))}::text::json[]) as error,
      unnest(${arrayText(others, (f) => jsonOrNull(f.attempt?.stack))}::text::json[]) as stack,
      unnest(${arrayText(others, (f) => jsonOrNull(f.attempt?.log))}::text::json[]) as log,
      unnest(${arrayText(others, (f) => jsonOrNull(f.attempt?.progress))}::text::json[]) as progress,
      unnest(${arrayText(others, (f) => f.stopBy)}::text::text[]) as stop_by,
      unnest(${arrayText(others, (f) => f.attempt?.rule)}::text::text[]) as rule`;
}

/**
 * The one statement that finishes jobs with rows of their own. With `owned` it returns those that have an owner. Without, it leaves them
 * where they are, and counts the rest.
 */
function moveToHistory(
  sql: Queryable,
  finishes: readonly Finish[],
  { owned }: { owned: boolean },
): Promise<postgres.RowList<Moved[]>> {
  const where = finishes[0]?.attempt;
  const isOwned = isOwnedBy(sql, owners());
  const retentions = (owned ? owners() : []).flatMap((owner) =>
    owner.retention ? sql`when ${isOwnedBy(sql, [owner])} then ${owner.retention}::text` : [],
  );
  const columns = sql`id, finished_at, run_at, created_at, priority, attempts, retention, state, task, queue, payload,
    result, error, outcome, node, worker, started_at, stack, log, progress, stop_by, name, key, rule, depth, delivery_id,
    parent_id, rerun_of, tags, release`;
  const insert = sql`insert into signalbox.job_history (${columns}) select ${columns} from finished`;
  // A search finds a job by its error too.
  const noteErrors = sql`, noted as (
    insert into signalbox.stale_words (segment) select distinct signalbox.word_segment(id) from finished where error is not null)`;
  const marks = sql`, ${isOwned} as owned, j.claim, j.task as last_task, j.waits_for, j.parked_on, j.item_of, j.item_position, j.item_stage, j.has_steps`;
  const insertAndSelect = sql`, stored as (${insert})
    select id, claim, last_task as task, state, outcome, to_json(finished_at) as "finishedAt", stop_by as "stopBy",
      delivery_id as "deliveryId", waits_for as "waitsFor", parked_on as "parkedOn", item_of as "itemOf",
      item_position as "itemPosition", item_stage as "itemStage", parent_id as "parentId", has_steps as "hasSteps"
    from finished where owned`;
  return byIndex(
    sql,
    sql<Moved[]>`
    with finished as (
      delete from signalbox.live_job j using (${batchOf(sql, finishes, where)}) as f
      where j.id between f.id and f.id and j.claim is not distinct from f.claim ${owned ? sql`` : sql`and not ${isOwned}`}
      returning j.id, coalesce(to_timestamp((f.base_us + f.finished_us) / 1e6::float8), now()) as finished_at,
        j.run_at, j.created_at, j.priority, j.attempts + coalesce(f.counted, 1) as attempts,
        case ${sequence(sql, retentions)} when f.state in ('failed', 'killed') then 'failed' else 'completed' end as retention,
        coalesce(f.state, 'completed') as state, coalesce(j.first_task, j.task) as task,
        coalesce(j.first_queue, j.queue) as queue, j.payload, f.result, f.error,
        case when f.state is null then 'completed' else f.outcome end as outcome,
        case when f.state is null then ${where?.node ?? null}::text else f.node end as node,
        case when f.state is null then ${where?.release ?? null}::text else f.release end as release, f.worker,
        to_timestamp((f.base_us + f.started_us) / 1e6::float8) as started_at, f.stack, f.log,
        coalesce(f.progress, j.progress) as progress,
        case when f.state in ('killed', 'cancelled') then coalesce(f.stop_by, j.stop_by) end as stop_by,
        j.name, j.key, nullif(coalesce(f.rule, j.rule), '') as rule, j.depth, j.delivery_id, j.parent_id, j.rerun_of, j.tags
        ${owned ? marks : sql``})
    ${finishes.some(errorOf) ? noteErrors : sql``} ${owned ? insertAndSelect : insert}`,
  );
}

/**
 * Moves jobs to history, however they have ended, and runs their owners' hooks in the same transaction. A job whose
 * claim has changed is left alone. Those said to have no owner take one statement and no transaction. If that does not
 * move them all, they go the longer way after all, so a wrong word skips no hook.
 */
export async function finishJobs(sql: Queryable, finishes: readonly Finish[]): Promise<void> {
  const alone = finishes.filter((finish) => finish.alone);
  const moved = alone.length > 0 ? (await moveToHistory(sql, alone, { owned: false })).count : 0;
  if (moved === finishes.length) return;
  const rest = moved === alone.length ? finishes.filter((finish) => !finish.alone) : finishes;
  // Of two outcomes for one job, only that of its present claim is stored.
  const byClaim = new Map(rest.map((finish) => [`${finish.jobId} ${finish.claim}`, finish]));
  await transaction(sql, async (tx) => {
    const ended = (await moveToHistory(tx, rest, { owned: true })).map(({ claim, ...job }) => {
      const finish = byClaim.get(`${job.id} ${claim}`) as Finish;
      const { spareRunning } = finish;
      return { ...job, result: resultOf(finish) ?? null, error: errorOf(finish) ?? null, spareRunning };
    });
    await tellOwners(ended, (hooks, own) => hooks.ended(tx, own));
  });
}
