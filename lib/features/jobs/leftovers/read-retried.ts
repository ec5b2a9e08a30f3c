import type { Queryable } from "../../../../db/connection";
import { selectAttempts } from "../../../engine/store";
import type { Incident } from "../../findings";

/** Attempts are stored in about the order that they ended, so this many from before the incident end the search. */
const MARGIN = 100;

/** The attempts that have been read, by id. */
export interface AttemptSpan {
  first: string;
  last: string;
}

/**
 * One page of all tasks' attempts, from the latest back to the incident's start: the jobs that were to be retried in the
 * incident, and that no earlier page had. `span` is set if there may be more.
 */
export async function readRetried(
  sql: Queryable,
  { since, until }: Incident,
  limit: number,
  read?: AttemptSpan,
): Promise<{ ids: string[]; span?: AttemptSpan }> {
  const failed = sql`
    outcome in ('failed', 'timeout', 'lost') and finished_at >= ${since}::timestamptz and finished_at < ${until}::timestamptz`;
  const isNew = read
    ? sql`not exists (
        select from (${selectAttempts(sql, { jobId: sql`page.job_id`, limit })}) a
        where id between ${read.first}::int8 and ${read.last}::int8 and ${failed})`
    : sql`true`;
  const [{ ids, more, first, last }] = await sql<[{ ids: string[]; more: boolean } & AttemptSpan]>`
    with page as materialized (
      select id, job_id, outcome, finished_at from (${selectAttempts(sql, { before: read?.first, limit })}) a)
    select min(id) as first, max(id) as last,
      (select coalesce(json_agg(distinct job_id::text), '[]') from page where ${failed} and ${isNew}) as ids,
      count(*) = ${limit}::int and exists (
        select from (select finished_at from page order by id limit ${MARGIN}::int) oldest
        where finished_at >= ${since}::timestamptz) as more
    from page`;
  return { ids, span: more ? { first, last: read?.last ?? last } : undefined };
}
