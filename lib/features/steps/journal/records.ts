import type { Fragment } from "postgres";
import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { groupBy } from "../../../model/group-by";
import type { StepRecord } from "../model/journal";

/** The steps of a job, and the claim under which an attempt may write them. */
export interface Held {
  jobId: string;
  claim: string;
}

export type RecordRow = StepRecord & { jobId: string };

/** A reply holds results up to about this size. */
export const REPLY_BYTES = 2 ** 20;

/** A select list for a `RecordRow`, of the step `s`. */
export function recordColumns(sql: Queryable, unread: Fragment = sql`false`): Fragment {
  return sql`s.job_id as "jobId", s.name, s.kind, s.state, s.position, s.began_after as "beganAfter", s.has_undo as "hasUndo",
    s.settled, s.tries, date_part('epoch', s.due_at - clock_timestamp()) * 1000 as "dueInMs",
    case when not (${unread}) then s.result end as result, s.result is not null and (${unread}) as unread,
    s.error, s.error_fields as "errorFields", s.final, s.escaped, s.seed`;
}

/** An expression: the size of the results that come before the step `s` in this window. */
export function bytesBefore(sql: Queryable, window: Fragment): Fragment {
  return sql`coalesce(sum(octet_length(s.result)) over (${window} rows between unbounded preceding and 1 preceding), 0)`;
}

export function readRecords(
  sql: Queryable,
  steps: readonly { jobId: string; name: string }[],
): Promise<RecordRow[]> {
  return byIndex(
    sql,
    sql<RecordRow[]>`
    select ${recordColumns(sql)}
    from unnest(${steps.map(({ jobId }) => jobId)}::bigint[], ${steps.map(({ name }) => name)}::text[]) as asked (job_id, name),
      lateral (select * from signalbox.step where job_id = asked.job_id and name = asked.name offset 0) s`,
  );
}

export function byJob(rows: readonly RecordRow[]): Map<string, RecordRow[]> {
  return new Map(groupBy(rows, ({ jobId }) => jobId).map((own) => [own[0].jobId, own]));
}

export function stepId({ jobId, name }: { jobId: string; name: string }): string {
  return `${jobId} ${name}`;
}

/** A query that holds these jobs' claims until the transaction ends, and gives the ids of those that still stand. */
export function holdClaims(sql: Queryable, jobs: readonly Held[]): Fragment {
  const sorted = [...jobs].sort((a, b) => Number(a.jobId) - Number(b.jobId));
  return sql`
    select f.job_id from unnest(${sorted.map(({ jobId }) => jobId)}::bigint[], ${sorted.map(({ claim }) => claim)}::bigint[])
      as held (job_id, claim),
      lateral (select job_id from signalbox.step_job where job_id = held.job_id and claim = held.claim for share) f`;
}

export async function heldIds(sql: Queryable, jobs: readonly Held[]): Promise<string[]> {
  return (await byIndex(sql, sql<{ job_id: string }[]>`${holdClaims(sql, jobs)}`)).map((row) => row.job_id);
}

export async function readResults(
  sql: Queryable,
  jobId: string,
  from: number,
): Promise<Pick<StepRecord, "name" | "result">[]> {
  return byIndex(
    sql,
    sql<Pick<StepRecord, "name" | "result">[]>`
    select name, result from (
      select name, result, ${bytesBefore(sql, sql`order by settled`)} as before from signalbox.step s
      where job_id = ${jobId}::bigint and settled >= ${from}::integer and result is not null) s
    where before < ${REPLY_BYTES}::integer`,
  );
}
