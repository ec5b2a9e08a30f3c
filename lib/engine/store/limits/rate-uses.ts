import type { Queryable } from "../../../../db/connection";

interface Scope {
  kind: string;
  name: string;
}

export interface RateUse extends Scope {
  claim: string;
  count: number;
}

/**
 * The starts inside each limit's window, in the order given. Those not yet known to have happened count until
 * their node's lease has ended, after which its jobs cannot start.
 */
export async function readRateUses(
  sql: Queryable,
  limits: readonly (Scope & { per?: number })[],
): Promise<{ used: number; freesInMs?: number }[]> {
  if (limits.length === 0) return [];
  const rows = await sql<{ used: number; freesInMs: number | null }[]>`
    select coalesce(sum(uses.count), 0)::integer as used,
      date_part('epoch', min(uses.started_by) - window_start) * 1000 as "freesInMs"
    from unnest(
      ${limits.map((limit) => limit.kind)}::text[], ${limits.map((limit) => limit.name)}::text[],
      ${limits.map((limit) => limit.per ?? 0)}::float8[]
    ) with ordinality as l (kind, name, per, position)
    cross join lateral (select statement_timestamp() - l.per * interval '1 ms') as w (window_start)
    left join lateral (
      select u.count, u.started_by from signalbox.rate_use u
      where u.kind = l.kind and u.name = l.name and u.started_by > window_start
      union all
      select u.count, null from signalbox.rate_use u join signalbox.node n on n.id = u.node_id
      where u.kind = l.kind and u.name = l.name and u.started_by is null and n.lease_until > window_start
    ) as uses on true
    group by l.position, window_start order by l.position`;
  return rows.map(({ used, freesInMs }) => ({ used, freesInMs: freesInMs ?? undefined }));
}

function columns(uses: readonly RateUse[]): string {
  return JSON.stringify(uses.map(({ claim, kind, name, count }) => ({ claim, kind, name, count })));
}

/** Takes starts from rate limits, in the transaction of their claim. */
export async function openRateUses(tx: Queryable, nodeId: string, uses: readonly RateUse[]): Promise<void> {
  if (uses.length === 0) return;
  await tx`
    insert into signalbox.rate_use (claim, kind, name, count, node_id)
    select *, ${nodeId}::bigint
    from jsonb_to_recordset(${columns(uses)}::text::jsonb) as u (claim bigint, kind text, name text, count integer)`;
}

/** Records that these many jobs have started by now. The rest of each claim's were given back. */
export async function closeRateUses(sql: Queryable, uses: readonly RateUse[]): Promise<void> {
  await sql`
    update signalbox.rate_use u set started_by = clock_timestamp(), count = closed.count
    from jsonb_to_recordset(${columns(uses)}::text::jsonb) as closed (claim bigint, kind text, name text, count integer)
    where (u.claim, u.kind, u.name) = (closed.claim, closed.kind, closed.name) and u.started_by is null`;
}

/** Gives back what a node took by claims that it never heard the answer to, and whose jobs never ran. */
export async function dropUnknownRateUses(
  sql: Queryable,
  nodeId: string,
  known: readonly string[],
): Promise<void> {
  await sql`
    delete from signalbox.rate_use
    where node_id = ${nodeId}::bigint and started_by is null and claim <> all (${known}::bigint[])`;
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
    delete from signalbox.rate_use u
    where started_by < now() - interval '1 ms' * greatest(60000,
      (select (settings #>> '{rateLimit,per}')::float8 from signalbox.catalogue c where (c.kind, c.name) = (u.kind, u.name)),
      (select (value ->> 'per')::float8 from signalbox.override o
       where (o.kind, o.name, o.setting) = (u.kind, u.name, 'rateLimit')))`;
}
