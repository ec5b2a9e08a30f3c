import type { Queryable } from "../../../../db/connection";

/** A row of `slow_spell`. Times are milliseconds since 1970. */
export interface Spell {
  task: string;
  since: number;
  until: number | null;
}

/** Of one task. An older one counts as usual after all. */
const MOST_SPELLS = 10;

/** The latest first. */
export function readSpells(sql: Queryable): Promise<Spell[]> {
  return sql<Spell[]>`
    select task, date_part('epoch', since) * 1000 as since, date_part('epoch', until) * 1000 as until
    from (select *, row_number() over (partition by task order by since desc) as nth from signalbox.slow_spell) spells
    where nth <= ${MOST_SPELLS}::int or until is null order by 2 desc`;
}

/** One that has been accepted stays so. */
export async function storeSpells(sql: Queryable, spells: readonly Spell[]): Promise<void> {
  if (spells.length === 0) return;
  await sql`
    insert into signalbox.slow_spell as s (task, since, until)
    select task, to_timestamp(since / 1000), to_timestamp(until / 1000)
    from json_to_recordset(${JSON.stringify(spells)}::text::json) as given (task text, since float8, until float8)
    on conflict (task, since) do update set until = excluded.until where s.until is not null`;
}

/** Makes a slowdown that was accepted one that is over. Returns whether there was one. */
export async function endAcceptance(sql: Queryable, task: string): Promise<boolean> {
  const { count } =
    await sql`update signalbox.slow_spell set until = now() where task = ${task} and until is null`;
  return count > 0;
}

/** By then no usual reaches back to them. */
export async function pruneSpells(sql: Queryable): Promise<void> {
  await sql`delete from signalbox.slow_spell where coalesce(until, since) < now() - interval '30 days'`;
}
