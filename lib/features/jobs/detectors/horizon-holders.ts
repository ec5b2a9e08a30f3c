import type { Queryable } from "../../../../db/connection";
import { selectJobs } from "../../../engine/store";

/** Something that may still need old rows, so that vacuum must leave them. */
export interface HorizonHolder {
  type: "session" | "standby" | "slot" | "prepared";
  /** A process id, a slot's name or a prepared transaction's. */
  name: string;
  /** The oldest transaction that it can see. */
  horizon: string;
  /** Null for a slot, and for a session of a role that ours may not watch, as are `state` and `query`. */
  since: Date | null;
  application: string | null;
  user: string | null;
  state: string | null;
  query: string | null;
  jobId: string | null;
}

/** The oldest first. A vacuum holds nothing back, and nor does a snapshot in another database. */
export function readHorizonHolders(sql: Queryable): Promise<HorizonHolder[]> {
  return sql<HorizonHolder[]>`
    select type, name, horizon::text, since, application, "user", state, query,
      case when starts_with(application, 'signalbox:') then (
        select min(id) from (${selectJobs(sql, { state: "live", claimed: true })}) j
        where starts_with(application, backend) having count(*) = 1) end as "jobId"
    from (
      select * from (
        select case when datid is null or backend_type = 'walsender' then 'standby' else 'session' end as type,
          pid::text as name,
          case when backend_xmin is null or age(backend_xid) > age(backend_xmin) then backend_xid else backend_xmin end as horizon,
          xact_start as since, application_name as application, usename::text as "user", state,
          left(nullif(query, '<insufficient privilege>'), 1000) as query
        from pg_stat_activity
        where (datname = current_database() or datid is null and usesysid is not null) and pid <> pg_backend_pid()
          and leader_pid is null and backend_type is distinct from 'autovacuum worker' and usesysid is not null
          and pid not in (select pid from pg_stat_progress_vacuum)
        union all
        select 'slot', slot_name, xmin, null, null, null, case when active then 'active' else 'inactive' end, null
        from pg_replication_slots
        union all
        select 'prepared', gid, transaction, prepared, null, owner, null, null
        from pg_prepared_xacts where database = current_database()) all_holders
      where horizon is not null
      -- Everyone's snapshot goes back to the oldest open write, so of equals the one that began first is to blame.
      order by age(horizon) desc, since nulls last limit 5) oldest`;
}
