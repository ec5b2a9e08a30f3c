import type postgres from "postgres";
import type { Queryable } from "../../../../db/connection";
import { confirmedIn, type IdSet } from "../../../server/plans/id-set";
import { asWriter, readStored, writeSubscriptions } from "../saving/stored-subscription";

/** Subscriptions whose next runs start within the same ten seconds. */
export interface Herd {
  at: Date;
  count: number;
  /** Those that are not the config's schedules. */
  movable: number;
  /** The commonest task, and one of the names. */
  task: string;
  name: string;
}

/** The first step reads only an index, and on most systems finds nothing. */
function members(sql: Queryable, size: number): postgres.Fragment {
  return sql`
    select * from (
      select id, name, task, declared, spread_ms, starts, count(*) over (partition by date_bin('10 seconds', starts, 'epoch')) as size
      from (
        select date_bin('10 seconds', next_due_at, 'epoch') as slot
        from (select next_due_at, count(*) from signalbox.subscription where next_due_at is not null group by 1) times
        group by 1 having sum(count) >= ${size}::int) crowded, lateral (
        select id, name, task, declared, spread_ms, next_due_at + offset_ms * interval '1 ms' as starts from signalbox.subscription
        where next_due_at >= slot and next_due_at < slot + interval '10 seconds' offset 0) s) counted
    where size >= ${size}::int`;
}

/** The largest first. */
export function readHerds(sql: Queryable, size: number): Promise<Herd[]> {
  return sql<Herd[]>`
    select min(starts) as at, count(*)::int, (count(*) filter (where not declared))::int as movable,
      mode() within group (order by task collate "C") as task, min(name collate "C") as name
    from (${members(sql, size)}) m group by date_bin('10 seconds', starts, 'epoch') order by 2 desc, 1 limit 100`;
}

/** The members of herds that have less than this spread, and are not the config's. */
export function toSpread(sql: Queryable, size: number, spread: number): postgres.Fragment {
  return sql`select id, name from (${members(sql, size)}) m where not declared and spread_ms < ${spread}::float8`;
}

/** Gives them this spread, and returns how many they were. */
export function spreadHerds(
  sql: Queryable,
  size: number,
  spread: number,
  actor: string,
  confirmed?: IdSet,
): Promise<number> {
  return asWriter(sql, async (tx) => {
    const rows = await tx<{ name: string }[]>`
      ${toSpread(tx, size, spread)} and ${confirmedIn(tx, confirmed)}`;
    const names = rows.map(({ name }) => name);
    const narrow = await readStored(tx, names);
    const changes = narrow.map((stored) => ({ stored, settings: { ...stored, spread } }));
    await writeSubscriptions(tx, changes, { actor });
    return narrow.length;
  });
}
