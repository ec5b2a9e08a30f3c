import type { Queryable } from "../../../../db/connection";
import type { SavedReportsSettings } from "../model/config";
import { SERVER } from "./guard-protocol";
import { describeConnectFault, openRole, POOLED } from "./open-role";

export interface RoleStatus {
  role: string | null;
  /** Why saved reports may not run on it. */
  problem: string | null;
}

/**
 * It asks of every role that the session's can become, since `set_config('role', …)` needs no inheritance. A view of
 * one of our tables shows it with its owner's privileges, so it counts as ours.
 */
const INSPECT = `
  with recursive mine as materialized (
    select oid, rolname, rolsuper, rolreplication from pg_catalog.pg_roles where pg_has_role(session_user, oid, 'member')
  ), ours as (
    select oid from pg_catalog.pg_class
    where relnamespace = to_regnamespace('signalbox') and relkind in ('r', 'p', 'v', 'm', 'f', 'S')
    union
    select (select ev_class from pg_catalog.pg_rewrite r where r.oid = d.objid) from ours, lateral (
      select objid from pg_catalog.pg_depend
      where refclassid = 'pg_catalog.pg_class'::regclass and refobjid = ours.oid
        and classid = 'pg_catalog.pg_rewrite'::regclass offset 0) d
  ), faults as (
    select 1 as rank, rolname, 'is a superuser' as fault from mine where rolsuper
    union all
    select 2, rolname, 'may replicate the whole server' from mine where rolreplication
    union all
    select 3, rolname, case
        when rolname = 'pg_signal_backend' then 'may end the sessions of others'
        when rolname = 'pg_read_all_stats' then 'may read the statements of others'
        else 'may use the server''s files' end
      from mine where rolname in
        ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program', 'pg_signal_backend', 'pg_read_all_stats')
    union all
    select 4, rolname, 'may call ' || proname || ', which uses the server''s files' from mine, pg_catalog.pg_proc p
      where proname in ('pg_read_file', 'pg_read_binary_file', 'pg_file_write', 'lo_import', 'lo_export')
        and has_function_privilege(mine.oid, p.oid, 'execute') and proacl is not null
    union all
    select 5, rolname, case when has_any_column_privilege(mine.oid, ours.oid, 'select') then 'can read ' else 'can change ' end
        || ours.oid::regclass || ', which holds Signalbox''s own data'
      from mine, ours
      where has_table_privilege(mine.oid, ours.oid, 'select, insert, update, delete, truncate') or mine.oid in (
        select mine.oid from pg_catalog.pg_attribute
        where attrelid = ours.oid and attacl is not null and has_column_privilege(mine.oid, attrelid, attnum, 'select'))
  )
  select session_user as role, ${SERVER} as server, rolname as through, fault,
    current_setting('signalbox.direct', true) is not null as direct
  from (select) one left join (select * from faults order by rank, rolname <> session_user, fault desc limit 1) first on true`;

interface Inspected {
  role: string;
  server: string;
  through: string | null;
  fault: string | null;
  /** What we set at startup has reached the server. */
  direct: boolean;
}

/** On a connection of the role. It is asked before each run, so a grant takes effect at once. */
export async function inspectRole(sql: Queryable): Promise<RoleStatus & { server: string }> {
  const options = { prepare: true, simple: false };
  const [{ role, server, through, fault, direct }] = await sql.unsafe<[Inspected]>(INSPECT, [], options);
  const member = through === role ? "" : `is a member of ${through}, which `;
  return { role, server, problem: fault ? `The role ${role} ${member}${fault}.` : direct ? null : POOLED };
}

/** Opens a connection to ask. It never throws. */
export async function checkRole(settings: SavedReportsSettings): Promise<RoleStatus> {
  try {
    const sql = openRole(settings, "report check");
    const { role, problem } = await inspectRole(sql).finally(() => sql.end({ timeout: 0 }));
    return { role, problem };
  } catch (error) {
    return { role: null, problem: describeConnectFault(error) };
  }
}
