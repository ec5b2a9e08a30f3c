import type { Fragment, PendingQuery } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { JOB_STATES } from "../../../model/states";
import { fieldsOf, sqlName, type JobField, type JobFields } from "./job-fields";
import {
  admits,
  finishedCondition,
  liveCondition,
  statesOf,
  type JobFilter,
  type JobStates,
} from "./job-filter";

const ORDERS = {
  id: "id",
  due: "run_at, id",
  started: "started_at, id",
  finished: "finished_at",
  "finished desc": "finished_at desc",
};

export interface JobQuery extends JobFilter {
  /** Required, so that nothing reads history by oversight. */
  state: JobStates;
  order?: keyof typeof ORDERS;
  limit?: number;
}

/** For a few of the jobs of a state, in no order: asking for its index's order holds the planner to that index. */
function indexOrder(query: JobQuery): string | undefined {
  const [state, ...others] = statesOf(query, JOB_STATES);
  if (query.limit === undefined || others.length > 0) return undefined;
  if (query.id || query.rule || query.parentId || query.itemOf) return undefined;
  return state === "scheduled" ? "held, run_at" : state === "parked" ? "run_at" : undefined;
}

/**
 * A subquery of jobs with the fields of `JobFields`, for a statement that joins other tables to them. A field that the
 * statement does not use costs nothing. It is one snapshot, so a job that is finishing is seen exactly once.
 */
export function selectJobs(sql: Queryable, query: JobQuery): Fragment {
  const live = (): Fragment =>
    sql`select ${sql.unsafe(fieldsOf("live"))} from signalbox.job stored where ${liveCondition(sql, query, "stored")}`;
  const finished = (): Fragment => sql`
    select ${sql.unsafe(fieldsOf("finished"))} from signalbox.job_history stored
    where ${finishedCondition(sql, query, "stored")}`;
  const jobs = !admits(query, "finished")
    ? live()
    : admits(query, "live")
      ? sql`${live()} union all ${finished()}`
      : finished();
  const order = query.order ? ORDERS[query.order] : indexOrder(query);
  return sql`
    select * from (${jobs}) j ${query.where ? sql`where ${query.where}` : sql``}
    ${order ? sql`order by ${sql.unsafe(order)}` : sql``}
    ${query.limit === undefined ? sql`` : sql`limit ${query.limit}::integer`}`;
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
