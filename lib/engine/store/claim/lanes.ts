import * as z from "zod";
import type { Queryable } from "../../../../db/connection";

/** A position in a lane's order. `runAt` is the database's own text, since a `Date` would drop its microseconds. */
export interface LanePosition {
  priority: number;
  runAt: string;
  id: string;
}

export const FRONT: LanePosition = { priority: -(2 ** 31), runAt: "-infinity", id: "0" };

/** The ready jobs of one task in one queue. */
export interface Lane {
  queue: string;
  task: string;
  /** Of the job at its head. */
  priority: number;
  waitedMs: number;
  keyed: boolean;
  /** Counted up to the cap that was asked for. */
  ready: number;
  head?: LanePosition;
}

/**
 * Every lane with a ready job. It hops through the index from one lane's head to the next, so a backlog costs the
 * same to find, or to pass over, however long it is.
 */
export function scanLanes(sql: Queryable, countUpTo: number): Promise<Lane[]> {
  return sql<Lane[]>`
    select queue, task, priority, date_part('epoch', now() - run_at) * 1000 as "waitedMs", keyed, ready,
      json_build_object('priority', priority, 'runAt', run_at, 'id', id::text) as head
    from signalbox.lanes(${countUpTo}::integer)`;
}

const announcement = z.tuple([z.string(), z.string(), z.int32()]);

/** The lane of the one job that a `jobs` notification tells of, if it names one. */
export function announcedLane(detail: string | undefined): Lane | undefined {
  if (detail === undefined) return undefined;
  try {
    const [queue, task, priority] = announcement.parse(JSON.parse(detail));
    return { queue, task, priority, waitedMs: 0, keyed: false, ready: 1 };
  } catch {
    // Any session may notify, and say anything.
    return undefined;
  }
}
