import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import { allOf } from "../../../db/fragments";
import { JOB_STATES, type JobState } from "../../model/states";
import { idSchema } from "../../model/validate";
import { redactedText } from "../../server/redaction/searchable";
import { searchCondition } from "../../server/search/search-condition";
import type { JobFilter } from "./model/jobs";

// The sources give live and finished jobs the same columns, and apply the part of a filter that differs between them.
// `scanCondition` is the rest. job-paths.ts knows which of all this an index can answer.

type Fragment = postgres.Fragment;

const ERROR_PREVIEW = 200;

/** What lists show of an error, and what tells failure groups apart. Never empty, which would mean "no filter". */
export function errorPreview(sql: Queryable): Fragment {
  const text = sql`left(coalesce(nullif(error ->> 'message', ''), error ->> 'name'), ${ERROR_PREVIEW}::int)`;
  // Redacted here already, so that the filter `error` matches what is shown.
  return sql`left(${redactedText(sql, text)}, ${ERROR_PREVIEW}::int)`;
}

export function statesOf(filter: JobFilter, among: readonly JobState[] = JOB_STATES): JobState[] {
  return among.filter((state) => filter.state?.includes(state) ?? true);
}

/** Written out, and as the partial indexes have them, so that the planner can use those and skip partitions. */
function stateCondition(sql: Queryable, state: JobState): Fragment {
  return {
    scheduled: sql`state = 'scheduled'`,
    ready: sql`state = 'ready'`,
    prefetched: sql`state = 'prefetched' and node_id is not null`,
    running: sql`state = 'running' and node_id is not null`,
    parked: sql`state = 'parked'`,
    completed: sql`state = 'completed' and retention <> 'failed'`,
    failed: sql`state = 'failed' and retention <> 'completed'`,
    killed: sql`state = 'killed' and retention <> 'completed'`,
    cancelled: sql`state = 'cancelled'`,
  }[state];
}

/** A condition on the columns of a live source. */
export function liveCondition(sql: Queryable, { task, rule, from, to }: JobFilter): Fragment | undefined {
  const conditions = [
    task && sql`task = ${task} or step = ${task}`,
    rule && sql`rule = ${rule}`,
    from && sql`created_at >= ${from}::timestamptz`,
    to && sql`created_at < ${to}::timestamptz`,
  ];
  return conditions.some(Boolean) ? allOf(sql, conditions) : undefined;
}

/** An unawaited query for the unfinished jobs in one state, or in any. `extra` is a condition on the table. */
export function liveSource(sql: Queryable, filter: JobFilter, state?: JobState, extra?: Fragment): Fragment {
  const { ids } = filter;
  const jobs = sql`
    select id, state, coalesce(first_task, task) as task, task as step, name, queue, priority, attempts, failures,
      created_at, run_at, started_at, null::timestamptz as finished_at, node_id,
      case when node_id is not null then (select name from signalbox.node n where n.id = node_id) end as node,
      worker, backend, rule, depth, delivery_id, parent_id, key, concurrency_key, behind, held, rerun_of, null::int8 as rerun_id,
      stop, stop_by, progress, payload, null::json as error
    from signalbox.job
    where ${allOf(sql, [state && stateCondition(sql, state), ids && sql`id = any (${ids}::int8[])`, extra])}`;
  return sql`select * from (${jobs}) live where ${liveCondition(sql, filter) ?? sql`true`}`;
}

export function finishedSource(
  sql: Queryable,
  filter: JobFilter,
  state?: JobState,
  extra?: Fragment,
): Fragment {
  const { task, rule, parent, from, to, ids } = filter;
  return sql`
    select id, state, task, task as step, name, queue, priority, attempts, 0 as failures,
      created_at, run_at, started_at, finished_at, null::int8 as node_id, node,
      worker, null::text as backend, rule, depth, delivery_id, parent_id, key, '' as concurrency_key,
      null::int8 as behind, false as held,
      rerun_of, rerun_id, null::text as stop, stop_by, progress, payload, error
    from signalbox.job_history
    where ${allOf(sql, [
      state && stateCondition(sql, state),
      task && sql`task = ${task}`,
      rule && sql`rule = ${rule}`,
      parent && sql`parent_id = ${parent}::int8`,
      from && sql`finished_at >= ${from}::timestamptz`,
      to && sql`finished_at < ${to}::timestamptz`,
      ids && sql`id = any (${ids}::int8[])`,
      extra,
    ])}`;
}

/** The id that `q` could be. */
export function searchedId({ q }: JobFilter): string | undefined {
  return idSchema.safeParse(q?.trim().replace(/^#/, "")).data;
}

function jobSearch(sql: Queryable, filter: JobFilter, q: string): Fragment {
  const id = searchedId(filter);
  const holds = searchCondition(sql, q, {
    open: [sql`name`, sql`task`, sql`key`, sql`error ->> 'name'`],
    message: sql`error ->> 'message'`,
    data: sql`payload::text`,
    raw: [sql`payload`, sql`task`, sql`name`, sql`key`, sql`error`],
  });
  return id ? sql`id = ${id}::int8 or ${holds}` : holds;
}

/** A condition on a source's columns, or nothing if the sources apply the whole filter. */
export function scanCondition(sql: Queryable, filter: JobFilter): Fragment | undefined {
  const { queue, node, parent, error, rerun, q } = filter;
  const conditions = [
    queue && sql`queue = ${queue}`,
    node && sql`node = ${node}`,
    parent && sql`parent_id = ${parent}::int8`,
    rerun !== undefined && sql`(rerun_id is not null) = ${rerun}::boolean`,
    error !== undefined && sql`${errorPreview(sql)} = left(${error}, ${ERROR_PREVIEW}::int)`,
    q && jobSearch(sql, filter, q),
  ];
  return conditions.some(Boolean) ? allOf(sql, conditions) : undefined;
}
