import type { Queryable } from "../../../../db/connection";
import type { Destination } from "../../../destinations/model";
import type { Refusal } from "../../../destinations/model/declaration";

// A trigger adds the news of a delivery that fails or is missed, if its subscription has an owner at that moment.

/** What an operator chose, besides giving up. */
const CHOSEN = ["cancelled", "killed", "subscription-paused", "subscription-deleted"];
const LONGEST_GATHERING_MS = 15 * 60_000;
const LONGEST_GAP_MS = 3_600_000;
const OWNERS_PER_PASS = 100;
const NAMED = 200;

/** One delivery that an owner is told of. */
export interface Undelivered {
  state: "failed" | "missed" | "pending";
  cause: string;
  error: string | null;
  subscriptionId: string;
  name: string;
  dueAt: Date;
  timezone: string;
  params: unknown;
  destination: Destination | null;
  dataDriven: boolean;
  rowNumber: number;
  rowValues: unknown;
  rowTo: string | null;
  sentTo: string | null;
  refused: Refusal[] | null;
  /** How many the note has of this state and cause, how many in all, and whether all are of one subscription. */
  alike: number;
  total: number;
  ofOne: boolean;
}

/** Those whose send is being retried past their deadline. A rerun or a backfill has the deadline from its own start. */
export async function addLateNews(sql: Queryable): Promise<void> {
  await sql`
    insert into signalbox.owner_news (delivery_id, reruns, state, subscription_id)
    select d.id, d.reruns, d.state, s.id from signalbox.delivery d join signalbox.subscription s on s.id = d.subscription_id
    where d.state = 'pending' and d.late_at < now() and d.cause is not null and s.owner is not null
      and coalesce(d.rerun_at, d.created_at) + s.deadline_ms * interval '1 ms' < now()
      and not exists (
        select from signalbox.owner_news n where (n.delivery_id, n.reruns, n.state) = (d.id, d.reruns, d.state))
    on conflict do nothing`;
}

/** Or an owner who is set later would hear of it. */
export async function dropUnownedNews(sql: Queryable): Promise<void> {
  await sql`
    delete from signalbox.owner_news n where not told
      and not exists (select from signalbox.subscription s where s.id = n.subscription_id and s.owner is not null)`;
}

/**
 * For each owner whose note is due, the subscriptions that have news. News waits for the owner's deliveries that started with it and are on their
 * first try. Each note of the last six hours triples the gap before the next.
 */
export async function ownersToTell(sql: Queryable, afterMs: number): Promise<string[][]> {
  const rows = await sql<{ ids: string[] }[]>`
    with waiting as (
      select lower(s.owner) as owner, array_agg(distinct s.owner) as spellings, json_agg(distinct s.id::text) as ids,
        min(n.created_at) as since
      from signalbox.owner_news n join signalbox.subscription s on s.id = n.subscription_id
      where not n.told and s.owner is not null group by 1
    ), under_way as materialized (
      select lower(s.owner) as owner, min(d.created_at) as since
      from signalbox.delivery d join signalbox.subscription s on s.id = d.subscription_id
      where exists (select from waiting) and d.state = 'pending' and d.cause is null and s.owner is not null group by 1
    )
    select w.ids from waiting w left join under_way u using (owner), lateral (
      select count(*) as notes, max(created_at) as latest from signalbox.owner_note
      where owner = any(w.spellings) and created_at > now() - interval '6 hours') told
    where w.since + ${afterMs}::int * interval '1 ms' <= now()
      and (u.since is null or u.since > w.since + ${afterMs}::int * interval '1 ms'
        or w.since + ${LONGEST_GATHERING_MS}::int * interval '1 ms' <= now())
      and (notes = 0 or latest + least(${afterMs}::int * 3 ^ least(notes, 10), ${LONGEST_GAP_MS}::int) * interval '1 ms' <= now())
    order by w.since limit ${OWNERS_PER_PASS}::int`;
  return rows.map(({ ids }) => ids);
}

/** Marks all the news of one owner's subscriptions as told. Of what is still true it returns the first, with some of each cause. */
export function takeNews(
  tx: Queryable,
  ids: readonly string[],
): Promise<(Undelivered & { owner: string })[]> {
  return tx<(Undelivered & { owner: string })[]>`
    with taken as (
      update signalbox.owner_news n set told = true
      where not n.told and n.subscription_id = any(${ids}::bigint[]) returning n.*
    ), named as (
      select d.id, (count(*) over alike)::int as alike, (count(*) over ())::int as total,
        min(d.subscription_id) over () = max(d.subscription_id) over () as of_one,
        row_number() over (alike order by d.id) as place
      from taken n join signalbox.delivery d on (d.id, d.reruns, d.state) = (n.delivery_id, n.reruns, n.state)
      where not d.dismissed and d.cause <> all (${CHOSEN}::text[])
      window alike as (partition by d.state, d.cause) order by place, d.id limit ${NAMED}::int
    )
    select s.owner, d.state, d.cause, d.error, s.id as "subscriptionId", s.name, d.due_at as "dueAt", s.timezone, s.params,
      s.destination, s.for_each is not null as "dataDriven", d.row_number as "rowNumber", d.row_values as "rowValues",
      d.row_to as "rowTo", d.sent_to as "sentTo", d.refused, alike, total, of_one as "ofOne"
    from named join signalbox.delivery d using (id) join signalbox.subscription s on s.id = d.subscription_id
    where s.owner is not null order by alike desc, d.state, d.cause, d.id`;
}

/** The news of a delivery that is still pending stays, so that it is not told again. */
export async function pruneNews(sql: Queryable): Promise<void> {
  await sql`
    delete from signalbox.owner_news n where told and created_at < now() - interval '1 day'
      and not exists (select from signalbox.delivery d where d.id = n.delivery_id and d.state = 'pending')`;
  await sql`delete from signalbox.owner_note where created_at < now() - interval '7 days'`;
}
