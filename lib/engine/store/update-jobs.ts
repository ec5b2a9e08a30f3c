import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import { unbatchJobs } from "./claim/unbatch";
import { wakeNodes } from "./enqueue/wake-nodes";
import type { JobFilter } from "./reads/job-filter";
import { liveWhere } from "./reads/own-rows";

/** An SQL expression may use the fields of the job `j`. */
export interface JobChanges {
  priority?: number | Fragment;
  runAt?: Fragment;
  concurrencyKey?: Fragment;
  /** Retries spent. */
  failures?: number;
  parentId?: string;
  /** Whether it waits for its rule to be activated. For jobs that no node holds: see `holdClaimed` for the others. */
  held?: boolean;
}

/**
 * Changes live jobs, and returns how many. One that waits is ready afterwards if it is due, not held, and not behind
 * another with its key.
 */
export async function updateJobs(
  sql: Queryable,
  filter: Omit<JobFilter, "idRanges">,
  changes: JobChanges,
): Promise<number> {
  const { priority, runAt, concurrencyKey, failures, parentId, held } = changes;
  const due = runAt ?? sql`j.run_at`;
  const isHeld = held === undefined ? sql`j.held` : sql`${held}::boolean`;
  const state = sql`case when j.state not in ('scheduled', 'ready') then j.state
    when ${isHeld} or j.behind is not null or (${due}) > clock_timestamp() then 'scheduled' else 'ready' end`;
  await unbatchJobs(sql, filter);
  const groups = await sql<{ state: string; count: number }[]>`
    with changed as (
      update signalbox.live_job j
      set run_at = ${due}, held = ${isHeld}, state = ${runAt || held !== undefined ? state : sql`j.state`}
        ${priority === undefined ? sql`` : sql`, priority = (${priority})::integer, unrouted = nullif(j.unrouted & 1, 0)`}
        ${concurrencyKey ? sql`, concurrency_key = ${concurrencyKey}` : sql``}
        ${failures === undefined ? sql`` : sql`, failures = ${failures}::integer`}
        ${parentId ? sql`, parent_id = ${parentId}::bigint` : sql``}
      where ${liveWhere(sql, filter)}
      returning j.state)
    select state, count(*)::integer from changed group by state`;
  await wakeNodes(sql, groups);
  return groups.reduce((sum, { count }) => sum + count, 0);
}

const WAITING = ["scheduled", "ready"] as const;

/** Makes waiting jobs due now. One that is held, or behind another with its key, goes on waiting for that. */
export function runNow(sql: Queryable, id: readonly string[]): Promise<number> {
  return updateJobs(sql, { id, state: WAITING }, { runAt: sql`least(j.run_at, now())` });
}

/** It fits only waiting jobs. */
export function setPriority(sql: Queryable, id: readonly string[], priority: number): Promise<number> {
  return updateJobs(sql, { id, state: WAITING }, { priority });
}
