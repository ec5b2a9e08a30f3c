import type { Queryable } from "../../../../db/connection";
import { timeField } from "../event-line";

// Any mover may be the one that meets an event which the table refuses, so its collector has to ask.

export interface Refusals {
  count: number;
  /** PostgreSQL's words for the latest. */
  detail: string | null;
}

/** Of all that a collector has staged. */
export async function readRefusals(sql: Queryable, collectorId: string): Promise<Refusals> {
  const [row] = await sql<Refusals[]>`
    select count::float8, detail from signalbox.event_drop
    where collector_id = ${collectorId}::uuid and cause = 'refused-by-table'`;
  return row ?? { count: 0, detail: null };
}

/** How many of one batch were refused. Its lines were written in one go, so no other's have their times. */
export async function countRefused(
  sql: Queryable,
  collectorId: string,
  firstFlush: number,
  lines: readonly string[],
): Promise<number> {
  const rows = await sql<{ time: string }[]>`
    select unnest(refused)::text as time from signalbox.event_flush
    where collector_id = ${collectorId}::uuid and number >= ${firstFlush}::int8`;
  if (rows.length === 0) return 0;
  const times = new Set(lines.map(timeField));
  return rows.filter(({ time }) => times.has(time)).length;
}
