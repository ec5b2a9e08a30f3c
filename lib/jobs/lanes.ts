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
    with recursive head as (
      (select queue, task, priority, run_at, concurrency_key from signalbox.job where state = 'ready'
       order by queue, task, priority, run_at, id limit 1)
      union all
      select next.* from head, lateral (
        select j.queue, j.task, j.priority, j.run_at, j.concurrency_key from signalbox.job j
        where j.state = 'ready' and (j.queue, j.task) > (head.queue, head.task)
        order by j.queue, j.task, j.priority, j.run_at, j.id limit 1) as next
    )
    select queue, task, priority, extract(epoch from now() - run_at)::float8 * 1000 as "waitedMs",
      concurrency_key <> '' as keyed,
      (select count(*)::integer from (
        select from signalbox.job j where j.state = 'ready' and j.queue = head.queue and j.task = head.task
        order by j.priority, j.run_at, j.id limit ${countUpTo}) as counted) as ready
    from head`;
}
