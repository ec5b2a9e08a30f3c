import type postgres from "postgres";
import { transaction, type Queryable, type Sql } from "../../../../db/connection";
import { errorCode } from "../../../../db/faults";
import type { Flush } from "../collector/event-counts";
import { timeOf } from "../event-line";

/** A collector, as the database knows it. `originMs` is the database's time at zero on its monotonic clock. */
export interface Source {
  id: string;
  name: string;
  originMs: number;
}

/** A data exception, a broken constraint, a limit such as an index row's size, or a trigger's `raise`. */
export function isBadEvent(error: unknown): boolean {
  return /^(22...|23...|54...|P0001)$/.test(errorCode(error) ?? "");
}

/**
 * All but the refusals that waiting does not cure: a missing right, table or schema, or a feature that the server
 * lacks. So it covers a server that is down, read-only, full, locked or turning logins away, in whatever words.
 */
export function canBeWaitedOut(error: unknown): boolean {
  return !isBadEvent(error) && !/^(42...|3F000|0A000)$/.test(errorCode(error) ?? "");
}

/**
 * Events share a pool with jobs. A transaction has its connection to itself, so that nothing is pipelined behind
 * a large write, and it does not keep that connection for long behind someone's lock.
 */
export function eventTransaction<T>(sql: Sql, work: (tx: postgres.TransactionSql) => Promise<T>): Promise<T> {
  return transaction(sql, async (tx) => {
    await tx`select set_config('lock_timeout', '5s', true), set_config('jit', 'off', true)`;
    return work(tx);
  });
}

/** Stages a flush in one statement, unless its number has been staged or given up before. */
export async function stageFlush(
  sql: Queryable,
  { id, name, originMs }: Source,
  flush: Flush,
  lines: readonly string[],
): Promise<void> {
  let [oldest, newest] = [Infinity, -Infinity];
  for (const line of lines) {
    const at = timeOf(line);
    if (at < oldest) oldest = at;
    if (at > newest) newest = at;
  }
  const time = (ms: number): postgres.Fragment => sql`to_timestamp(${(originMs + ms) / 1000}::float8)`;
  await sql`
    with flush as (
      insert into signalbox.event_flush (collector_id, number, at, reason, count, dropped, oldest_at)
      values (${id}::uuid, ${flush.number}::int8, ${time(flush.at)}, ${flush.reason}, ${flush.count}::int, false, ${time(oldest)})
      on conflict do nothing returning *)
    insert into signalbox.event_staging (collector_id, collector, number, count, origin, oldest_at, newest_at, lines)
    select collector_id, ${name}::text, number, count, ${time(0)}, oldest_at, ${time(newest)}, ${lines.join("\n")}::text
    from flush`;
}

/** Records given-up flushes as dropped, which bars a write still on its way, and tells which had arrived. */
export async function settleUnclear(
  sql: Queryable,
  { id, originMs }: Source,
  flushes: readonly Flush[],
): Promise<{ number: number; arrived: boolean }[]> {
  const rows = flushes.map(({ number, at, reason, count }) => ({ number, at: originMs + at, reason, count }));
  return sql<{ number: number; arrived: boolean }[]>`
    insert into signalbox.event_flush as f (collector_id, number, at, reason, count, dropped)
    select ${id}::uuid, number, to_timestamp(at / 1000), reason, count, true
    from json_to_recordset(${JSON.stringify(rows)}::text::json) as given (number int8, at float8, reason text, count int)
    on conflict (collector_id, number) do update set dropped = f.dropped
    returning number::float8, not dropped as arrived`;
}
