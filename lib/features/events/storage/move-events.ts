import type postgres from "postgres";
import type { Queryable, Sql } from "../../../../db/connection";
import { messageOf } from "../../../model/errors";
import { dropDetail } from "../collector/event-counts";
import { timeField } from "../event-line";
import { eventTransaction, isBadEvent } from "./staging";

export interface MoveOptions {
  aggregate: boolean;
  /** Only this collector's flushes, waiting for any that another mover holds. */
  collectorId?: string;
}

interface Staged {
  id: string;
  count: number;
  bytes: number;
}

// What one transaction takes, so that events keep appearing while a backlog is worked off.
const MAX_FLUSHES = 100;
const MAX_EVENTS = 20_000;
const MAX_BYTES = 16 * 2 ** 20;

/** `source` gives `collector`, `origin` and `lines`. */
async function insertEvents(tx: Queryable, source: postgres.Fragment, aggregate: boolean): Promise<void> {
  // `offset 0` has each line split once, and not once for each field.
  const insert = tx`
    insert into signalbox.event (at, stored_at, job_id, attempt, bytes, name, collector, data)
    select origin + field[1]::int8 * interval '1 microsecond', statement_timestamp(),
      nullif(field[2], '')::int8, nullif(field[3], '')::int, octet_length(field[5]),
      case when ascii(field[4]) = ascii('"') then field[4]::json #>> '{}' else field[4] end, collector, field[5]::json
    from (
      select collector, origin, string_to_array(string_to_table(lines, chr(10)), chr(9)) as field
      from (${source}) source offset 0) parsed`;
  if (!aggregate) return void (await insert);
  // In order of key, so that two movers cannot deadlock.
  await tx`
    with stored as (${insert} returning at, name),
      counted as materialized (
        select date_bin('1 minute', at, 'epoch') as at, name, count(*) from stored group by 1, 2)
    insert into signalbox.event_stat as s (at, name, count) select * from counted order by at, name
    on conflict (at, name) do update set count = s.count + excluded.count`;
}

/** Stores what it can of a flush, by halves, and counts each event that the table refuses as dropped. */
async function salvage(tx: postgres.TransactionSql, id: string, aggregate: boolean): Promise<number> {
  const row = tx`from signalbox.event_staging where id = ${id}::int8`;
  const [{ lines }] = await tx<[{ lines: string }]>`select lines ${row}`;
  const pieces = [lines.split("\n")];
  const refused: string[] = [];
  let detail = "";
  for (let piece = pieces.shift(); piece; piece = pieces.shift()) {
    const source = tx`select collector, origin, ${piece.join("\n")}::text as lines ${row}`;
    try {
      await tx.savepoint((inner) => insertEvents(inner, source, aggregate));
    } catch (error) {
      if (!isBadEvent(error)) throw error;
      const half = piece.length >> 1;
      if (half > 0) pieces.unshift(piece.slice(0, half), piece.slice(half));
      else {
        refused.push(...piece.map(timeField));
        detail = dropDetail(messageOf(error));
      }
    }
  }
  if (refused.length === 0) return 0;
  await tx`
    update signalbox.event_flush set refused = ${refused}::int8[]
    where (collector_id, number) = (select collector_id, number ${row})`;
  await tx`
    insert into signalbox.event_drop as d (collector_id, cause, count, at, detail)
    select collector_id, 'refused-by-table', ${refused.length}::int8, now(), ${detail}::text ${row}
    on conflict (collector_id, cause) do update set count = d.count + excluded.count, at = excluded.at, detail = excluded.detail`;
  return refused.length;
}

function withinLimits(staged: readonly Staged[]): Staged[] {
  let [events, bytes] = [0, 0];
  return staged.filter((flush, index) => {
    events += flush.count;
    bytes += flush.bytes;
    return index === 0 || (events <= MAX_EVENTS && bytes <= MAX_BYTES);
  });
}

/**
 * Moves some staged flushes into the event table. Locking them, inserting their events, counting those and
 * deleting them are one transaction, so any number of movers, killed at any point, move each exactly once.
 */
async function moveSome(
  sql: Sql,
  { aggregate, collectorId }: MoveOptions,
  upTo: string,
  carefully: boolean,
): Promise<{ moved: number; more: boolean }> {
  return eventTransaction(sql, async (tx) => {
    const staged = await tx<Staged[]>`
      select id, count, octet_length(lines) as bytes from signalbox.event_staging
      where id <= ${upTo}::int8 ${collectorId ? tx`and collector_id = ${collectorId}::uuid` : tx``}
      order by id limit ${MAX_FLUSHES}::int for update ${collectorId ? tx`` : tx`skip locked`}`;
    if (staged.length === 0) return { moved: 0, more: false };
    const taken = withinLimits(staged);
    const rows = tx`from signalbox.event_staging where id = any (${taken.map(({ id }) => id)}::int8[])`;
    let moved = taken.reduce((sum, { count }) => sum + count, 0);

    await tx`select signalbox.make_event_partitions(min(oldest_at) - interval '1 ms', max(newest_at) + interval '1 ms') ${rows}`;
    if (carefully) for (const { id } of taken) moved -= await salvage(tx, id, aggregate);
    else await insertEvents(tx, tx`select collector, origin, lines ${rows} order by id`, aggregate);
    await tx`
      with gone as (delete ${rows} returning collector_id, number)
      update signalbox.event_flush f set moved_at = clock_timestamp()
      from gone where f.collector_id = gone.collector_id and f.number = gone.number`;
    return { moved, more: taken.length < staged.length || staged.length === MAX_FLUSHES };
  });
}

/** Moves what is staged now, unless told to stop first, and returns how many events that was. */
export async function moveEvents(sql: Sql, options: MoveOptions, signal?: AbortSignal): Promise<number> {
  // All that an idle mover costs.
  const [{ upTo }] = await sql<[{ upTo: string | null }]>`
    select max(id) as "upTo" from signalbox.event_staging`;
  let total = 0;
  while (upTo !== null && !signal?.aborted) {
    const { moved, more } = await moveSome(sql, options, upTo, false).catch((error: unknown) => {
      if (isBadEvent(error)) return moveSome(sql, options, upTo, true);
      throw error;
    });
    total += moved;
    if (!more) break;
  }
  return total;
}
