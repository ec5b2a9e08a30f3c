import type { Queryable } from "../../../../db/connection";
import { selectJobs } from "../../../engine/store";
import type { CurrentSql } from "../model/transactions";

type Row = CurrentSql & { application: string };

/**
 * What the connections of these application names are doing, by name. Where one has several at work, a blocked
 * one goes before the others, and then the longest-running.
 */
export async function readCurrentSql(
  sql: Queryable,
  applications: string[],
): Promise<Map<string, CurrentSql>> {
  const rows = await sql<Row[]>`
    with activity as materialized (
      select pid, application_name as application, usename as "user", coalesce(state, 'unknown') as state,
        coalesce(query, '') as query, wait_event_type, wait_event, query_start, datname,
        to_char(query_start at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') as "queryStartedAt",
        to_char(xact_start at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') as "transactionStartedAt"
      from pg_stat_activity
    ), running as materialized (
      select backend, min(id)::text as id, count(*) > 1 as shared from (${selectJobs(sql, { state: "running" })}) j
      group by backend
    )
    select distinct on (application) application, pid, state, query, "queryStartedAt", "transactionStartedAt",
      wait_event_type || ': ' || wait_event as "waitEvent",
      exists (select from running where shared and starts_with(a.application, backend)) as shared,
      -- pg_blocking_pids takes the lock manager's locks, so it is asked only about those that wait.
      coalesce(case when wait_event_type = 'Lock' then (
        select json_agg(blocker) from (
          select b.pid, b.state, b.query, b."queryStartedAt", b."transactionStartedAt", b.application, b."user",
            (select id from running where not shared and starts_with(b.application, backend)) as "jobId"
          from unnest(pg_blocking_pids(a.pid)) as blocking (pid) join activity b using (pid)
          order by b."transactionStartedAt" limit 10) blocker) end, '[]') as "blockedBy"
    from activity a
    where datname = current_database() and application = any (${applications}::text[]) and state <> 'idle'
    order by application, wait_event_type is not distinct from 'Lock' desc, query_start`;
  return new Map(rows.map(({ application, ...current }) => [application, current]));
}
