import type { Queryable } from "../../db/connection";
import type { Hold } from "../model/api/engine-state";

/** Which database this is, as opposed to the one that it may be a copy of. */
export interface Identity {
  /** It comes from a dump, and nobody has released it since. */
  restored: boolean;
  /** Differs after each restore. */
  mark: string | null;
  environment: string | null;
  /** Whether a live node is not held. */
  served: boolean;
  /** The names of the live nodes that are held, each once. */
  heldEnvironments: string[];
}

export async function readIdentity(sql: Queryable): Promise<Identity> {
  const [identity] = await sql<[Identity]>`
    with live as (
      select status ->> 'environment' as environment, coalesce((status ->> 'held')::boolean, false) as held
      from signalbox.node where lease_until > now() and state <> 'lost')
    select found.mark, found.mark is null or coalesce(found.mark <> i.mark, false) as restored, i.environment,
      exists (select from live where not held) as served,
      array(select distinct environment from live where held and environment is not null order by 1) as "heldEnvironments"
    from signalbox.storage_mark() as found (mark) left join signalbox.identity i on true
    order by found.mark = i.mark limit 1`;
  return identity;
}

/** Reads the identity, and gives a database that has no name yet this process's. */
export async function meetDatabase(sql: Queryable, environment: string | undefined): Promise<Identity> {
  const identity = await readIdentity(sql);
  if (environment === undefined || identity.environment !== null || identity.restored) return identity;
  await sql`
    insert into signalbox.identity as i (mark, environment)
    select signalbox.storage_mark(), ${environment}::text where not current_setting('transaction_read_only')::boolean
    on conflict (mark) do update set environment = excluded.environment where i.environment is null`;
  return readIdentity(sql);
}

/** What holds a process of this environment, if anything. One with no name differs from no database. */
export function holdOf(identity: Identity, environment: string | undefined): Hold | null {
  if (identity.restored) {
    const of = identity.environment === null ? "" : ` of "${identity.environment}"`;
    return { cause: "restored", reason: `This database was restored from a dump${of}, so it may be a copy.` };
  }
  if (environment === undefined || (identity.environment ?? environment) === environment) return null;
  return {
    cause: "environment",
    reason: `The environment is "${environment}", but the database belongs to "${identity.environment}". It may be a copy, or the wrong database.`,
  };
}

/** As a console or a command reports it: its own hold, or else that of the nodes, if every one is held. */
export function engineHold(identity: Identity, environment: string | undefined): Hold | null {
  const names = [environment, ...(identity.served ? [] : identity.heldEnvironments)];
  return names.map((name) => holdOf(identity, name)).find((hold) => hold !== null) ?? null;
}
