import type { Fragment, PendingQuery } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { allOf, unionAll } from "../../../../db/fragments";
import { JOB_STATES } from "../../../model/states";
import { groupRuns, selectInClaims, selectInRuns } from "./batched";
import { JOB_FIELDS, sqlName, type JobField, type JobFields } from "./job-fields";
import { admits, admitsBatched, isClaimed, statesOf, type JobFilter, type JobStates } from "./job-filter";
import { inStretch, runInStretch, runKey, sortKey, type JobOrder, type Stretch } from "./job-order";
import { rowsFor } from "./open-claims";
import { selectOwnRows } from "./own-rows";

const COLUMNS = JOB_FIELDS.map(sqlName).join(", ");

export interface JobQuery extends JobFilter, Stretch {
  /** Required, so that nothing reads history by oversight. */
  state: JobStates;
  /** `after` and `upTo` need one. */
  order?: JobOrder;
  limit?: number;
}

/** Whether an index names the filter's jobs, and they are few enough to read whole. */
export function isShort(filter: JobFilter): boolean {
  return (
    filter.id !== undefined || filter.idRanges !== undefined || statesOf(filter, JOB_STATES).every(isClaimed)
  );
}

/** For a few of the jobs of a state, in no order: asking for its index's order holds the planner to that index. */
function indexOrder(query: JobQuery): string | undefined {
  const [state, ...others] = statesOf(query, JOB_STATES);
  if (query.limit === undefined || others.length > 0) return undefined;
  if (query.id || query.idRanges || query.rule || query.parentId || query.itemOf) return undefined;
  return state === "scheduled" ? "held, run_at" : state === "parked" ? "run_at" : undefined;
}

/**
 * A subquery of jobs with the fields of `JobFields`, wherever they are stored, for a statement that joins other tables to
 * them. A field that the statement does not use costs nothing. It is one snapshot, so a job that is on its way from one
 * table to another is seen exactly once.
 */
export function selectJobs(sql: Queryable, query: JobQuery): Fragment {
  const { order, limit, where } = query;
  function first(jobs: Fragment): Fragment {
    const key = order ? sortKey(order) : indexOrder(query);
    return sql`${jobs} ${key ? sql`order by ${sql.unsafe(key)}` : sql``}
      ${limit === undefined ? sql`` : sql`limit ${limit}::integer`}`;
  }
  // By stale statistics, a walk along all jobs in order might look cheaper than a sort.
  const fence = order && isShort(query) ? sql`offset 0` : sql``;
  const from = (stored: Fragment): Fragment =>
    first(
      sql`select ${sql.unsafe(COLUMNS)} from (${stored} ${fence}) j
        where ${allOf(sql, [order && inStretch(sql, order, query), where])}`,
    );
  // Each block or tick is sorted by itself, until the limit is met. One sort would open every run, and by stale
  // statistics the planner would choose it. To forbid sorts is no cure, since the jobs of a rare task need one.
  function fromRuns(): Fragment {
    const key = order && runKey(order);
    if (!key || limit === undefined || isShort(query)) return from(selectInRuns(sql, query));
    return sql`
      select j.* from (${groupRuns(sql, query, key, runInStretch(sql, order, query))}) as run_group,
        lateral (${from(selectInRuns(sql, query, sql`unnest(run_group.runs)`))}) j
      limit ${limit}::integer`;
  }

  const parts = [
    (admits(query, "live") || !admits(query, "finished")) && from(selectOwnRows(sql, query, "live")),
    admits(query, "finished") && from(selectOwnRows(sql, query, "finished")),
    admitsBatched(query, "live") && from(selectInClaims(sql, query, rowsFor(sql, query, "job_claim"))),
    admitsBatched(query, "finished") && fromRuns(),
  ].filter((part) => part !== false);
  return parts.length === 1 ? (parts[0] as Fragment) : first(sql`select * from (${unionAll(sql, parts)}) j`);
}

/** A select list of the job `j`, under the fields' names in TypeScript. */
export function jobColumns(sql: Queryable, fields: readonly JobField[]): Fragment {
  return sql.unsafe(fields.map((field) => `j.${sqlName(field)} as "${field}"`).join(", "));
}

export function readJobs<Field extends JobField>(
  sql: Queryable,
  query: JobQuery,
  fields: readonly Field[],
): PendingQuery<Pick<JobFields, Field>[]> {
  return sql`select ${jobColumns(sql, fields)} from (${selectJobs(sql, query)}) j`;
}

/** It counts no further than the query's `limit`. */
export async function countJobs(sql: Queryable, query: JobQuery): Promise<number> {
  const [{ count }] = await sql<[{ count: number }]>`select count(*)::int from (${selectJobs(sql, query)}) j`;
  return count;
}

/** A count for each set of values that the jobs have in these fields. The query's `limit` is of jobs, not of groups. */
export function countJobsBy<Field extends JobField>(
  sql: Queryable,
  query: JobQuery,
  fields: readonly Field[],
): PendingQuery<(Pick<JobFields, Field> & { count: number })[]> {
  return sql`
    select ${jobColumns(sql, fields)}, count(*)::int from (${selectJobs(sql, query)}) j
    group by ${sql.unsafe(fields.map((field) => `j.${sqlName(field)}`).join(", "))}`;
}

export async function hasJobs(sql: Queryable, query: JobQuery): Promise<boolean> {
  return (await countJobs(sql, { ...query, limit: 1 })) > 0;
}
