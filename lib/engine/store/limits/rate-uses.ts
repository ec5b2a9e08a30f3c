import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";

interface Scope {
  kind: string;
  name: string;
}

export interface RateUse extends Scope {
  claim: string;
  count: number;
}

function columns(uses: readonly RateUse[]): string {
  return JSON.stringify(uses.map(({ claim, kind, name, count }) => ({ claim, kind, name, count })));
}

/** Records that these many jobs have started by now. The rest of each claim's were given back. */
export async function closeRateUses(sql: Queryable, uses: readonly RateUse[]): Promise<void> {
  await byIndex(
    sql,
    sql`
    update signalbox.rate_use u set started_by = clock_timestamp(), count = closed.count
    from jsonb_to_recordset(${columns(uses)}::text::jsonb) as closed (claim bigint, kind text, name text, count integer),
      lateral (
        select ctid as place from signalbox.rate_use
        where (claim, kind, name) = (closed.claim, closed.kind, closed.name) and started_by is null offset 0) as open
    where u.ctid = open.place`,
  );
}

/** Gives back what a node took by claims that it never heard the answer to, and whose jobs never ran. */
export async function dropUnknownRateUses(sql: Queryable, nodeId: string, open: string): Promise<void> {
  await sql`
    delete from signalbox.rate_use
    where node_id = ${nodeId}::bigint and started_by is null and not claim <@ ${open}::text::int8multirange`;
}

/**
 * Closes what lost nodes left open, and removes uses past the longest window that the catalogue or an operator
 * has set for their limit. A use in the future is from before the clock stepped back, and would block its limit
 * for as long as the step.
 */
export async function pruneRateUses(sql: Queryable): Promise<void> {
  await sql`update signalbox.rate_use set started_by = clock_timestamp() where started_by > clock_timestamp()`;
  await sql`
    update signalbox.rate_use u
    set started_by = coalesce((select lease_until from signalbox.node where id = u.node_id), now())
    where started_by is null and not exists (select from signalbox.node where id = u.node_id and lease_until > now())`;
  await sql`
    with spans as (
      select kind, name, (settings #>> '{rateLimit,per}')::float8 as per from signalbox.catalogue
      union all
      select kind, name, (value ->> 'per')::float8 from signalbox.override where setting = 'rateLimit'
    ), longest as materialized (
      select jsonb_object_agg(scope, per) as by_scope from (
        select scope, max(per) as per
        from spans, unnest(array[kind || ' ' || name, case kind when 'task' then 'key of ' || name end]) as scope
        where per is not null and scope is not null group by scope) as scopes)
    delete from signalbox.rate_use u
    where started_by < now() - interval '1 ms' * greatest(60000,
      ((select by_scope from longest) ->> case when u.kind like 'key of %' then u.kind else u.kind || ' ' || u.name end)::float8)`;
}
