import type { Queryable } from "../../db/connection";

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
}

/**
 * Every lane with a ready job. It hops through the index from one lane's head to the next, so a backlog costs the
 * same to find, or to pass over, however long it is.
 */
export function scanLanes(sql: Queryable, countUpTo: number): Promise<Lane[]> {
  return sql<Lane[]>`
    select queue, task, priority, waited_ms as "waitedMs", keyed, ready from signalbox.lanes(${countUpTo}::integer)`;
}
