import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { allOf } from "../../../../db/fragments";
import { TICK } from "./batched";

/** Each is by a time and then by id, or by id alone. */
const ORDERS = {
  id: { time: undefined, direction: "asc" },
  "id desc": { time: undefined, direction: "desc" },
  due: { time: "run_at", direction: "asc" },
  started: { time: "started_at", direction: "asc" },
  finished: { time: "finished_at", direction: "asc" },
  "finished desc": { time: "finished_at", direction: "desc" },
} as const;

export type JobOrder = keyof typeof ORDERS;

/** A place in an order: a job's time, to the microsecond, and its id. */
export type Position = [time: string, id: string];

/** The jobs that come after one place, up to and including another. */
export interface Stretch {
  after?: Position | null;
  upTo?: Position | null;
}

export function timeColumn(order: JobOrder): string {
  return ORDERS[order].time ?? "created_at";
}

/** With `inRuns` it leads with the column by which an index has runs, so that only the first few are opened. */
export function sortKey(order: JobOrder, inRuns = false): string {
  const { time, direction } = ORDERS[order];
  const lead = !time ? "block" : time === "finished_at" && "tick";
  return [inRuns && lead, time, "id"]
    .flatMap((column) => (column ? `${column} ${direction}` : []))
    .join(", ");
}

/** A stretch as a condition on a job. */
export function inStretch(
  sql: Queryable,
  order: JobOrder,
  { after, upTo }: Stretch,
  inRuns = false,
): Fragment {
  const { time: column, direction } = ORDERS[order];
  function side([time, id]: Position, sign: "<" | ">", orAt: "" | "="): Fragment {
    const [exactly, roughly] = [sql.unsafe(sign + orAt), sql.unsafe(`${sign}=`)];
    if (!column)
      return allOf(sql, [
        sql`id ${exactly} ${id}::int8`,
        inRuns && sql`block ${roughly} signalbox.id_block(${id}::int8)`,
      ]);
    const at = sql`${time}::text::timestamptz`;
    // The comparison of the time alone is the one that prunes partitions.
    return allOf(sql, [
      sql`${sql(column)} ${roughly} ${at} and (${sql(column)}, id) ${exactly} (${at}, ${id}::int8)`,
      inRuns &&
        column === "finished_at" &&
        sql`tick ${roughly} ${at} ${sql.unsafe(sign === ">" ? `- ${TICK}` : "")}`,
    ]);
  }
  const [past, before] = direction === "desc" ? (["<", ">"] as const) : ([">", "<"] as const);
  return allOf(sql, [!!after && side(after, past, ""), !!upTo && side(upTo, before, "=")]);
}
