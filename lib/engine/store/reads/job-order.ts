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

export function sortKey(order: JobOrder): string {
  const { time, direction } = ORDERS[order];
  return `${time ? `${time} ${direction}, ` : ""}id ${direction}`;
}

/** The sort key of runs that agrees with an order of their jobs, if an index has them so. */
export function runKey(order: JobOrder): { column: "block" | "tick"; direction: "asc" | "desc" } | undefined {
  const { time, direction } = ORDERS[order];
  if (!time) return { column: "block", direction };
  return time === "finished_at" ? { column: "tick", direction } : undefined;
}

type Side = (position: Position, sign: "<" | ">", orAt: "" | "=") => Fragment;

function bothSides(sql: Queryable, order: JobOrder, { after, upTo }: Stretch, side: Side): Fragment {
  const [past, before] = ORDERS[order].direction === "desc" ? (["<", ">"] as const) : ([">", "<"] as const);
  return allOf(sql, [!!after && side(after, past, ""), !!upTo && side(upTo, before, "=")]);
}

/** A stretch as a condition on a job. */
export function inStretch(sql: Queryable, order: JobOrder, stretch: Stretch): Fragment {
  const column = ORDERS[order].time;
  return bothSides(sql, order, stretch, ([time, id], sign, orAt) => {
    const [exactly, roughly] = [sql.unsafe(sign + orAt), sql.unsafe(`${sign}=`)];
    if (!column) return sql`id ${exactly} ${id}::int8`;
    const at = sql`${time}::text::timestamptz`;
    // The comparison of the time alone is the one that prunes partitions.
    return sql`${sql(column)} ${roughly} ${at} and (${sql(column)}, id) ${exactly} (${at}, ${id}::int8)`;
  });
}

/** Whether a run may have jobs in a stretch, for an order that has a `runKey`. */
export function runInStretch(sql: Queryable, order: JobOrder, stretch: Stretch): Fragment {
  return bothSides(sql, order, stretch, ([time, id], sign) => {
    const roughly = sql.unsafe(`${sign}=`);
    return ORDERS[order].time
      ? sql`tick ${roughly} ${time}::text::timestamptz ${sql.unsafe(sign === ">" ? `- ${TICK}` : "")}`
      : sql`block ${roughly} signalbox.id_block(${id}::int8)`;
  });
}
