import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import type { LiveState } from "../../../model/states";

/** Of each task, and of all together, this many jobs are looked at. Those that have failed most come first. */
const OF_A_TASK = 300;
const IN_ALL = 1500;
/** A job's first failure is looked for among this many of its attempts. */
const FIRST_ATTEMPTS = 20;

/** A job that has failed and will run again, and that any later job of its key has to wait for. */
export interface FailingHead {
  id: string;
  task: string;
  queue: string;
  state: LiveState;
  failures: number;
  /** In place of its task's. */
  retries: number | null;
  runAt: Date;
  /** Its concurrency key, if its task runs each key's jobs in order. Otherwise it has only a `key`. */
  orderedBy: string | null;
  key: string | null;
  /** Whether any job waits for it. */
  holds: boolean;
  /** When its first failed attempt began, and ended. */
  firstTriedAt: Date;
  firstFailedAt: Date;
}

/** The condition of the index `job_key_failing`. */
const FAILING = "j.failures > 0 and (j.concurrency_key <> '' or j.key is not null)";

/** The jobs that wait for `head`, as `follower`. The first condition is that of db/functions/key_usage.sql. */
const FOLLOWERS = `
  (select follower.run_at from signalbox.live_job follower
   where follower.task = head.task and follower.concurrency_key <> ''
     and (follower.state <> 'scheduled' or follower.failures > 0 or follower.losses > 0 and follower.waits_for is null)
     and (follower.concurrency_key, follower.id) > (head.ordered_by, head.id) and follower.concurrency_key <= head.ordered_by
   order by follower.concurrency_key, follower.id)
  union all
  select follower.run_at from signalbox.job_key k, lateral (
    select run_at, behind from signalbox.live_job where id = k.job_id offset 0) as follower
  where k.task = head.first_task and k.key = head.key and follower.behind = head.id and follower.run_at <= now()`;

/**
 * `ordered` are the tasks that run each key's jobs one at a time. `parked` are jobs that wait to retry a step, with
 * its failures. The cost does not grow with the keys that flow.
 */
export function findFailingHeads(
  sql: Queryable,
  ordered: readonly string[],
  parked: readonly { id: string; failures: number }[] = [],
): Promise<FailingHead[]> {
  const failing = sql.unsafe(FAILING);
  return byIndex(
    sql,
    sql<FailingHead[]>`
    with recursive troubled (task) as (
      (select task from signalbox.live_job j where ${failing} order by task, failures limit 1)
      union all
      select next.task from troubled, lateral (
        select task from signalbox.live_job j where ${failing} and j.task > troubled.task order by task, failures limit 1) as next
    ), head as materialized (
      select j.id, j.task, coalesce(j.first_task, j.task) as first_task, j.queue, j.state, j.failures, j.retries, j.run_at, j.key,
        case when j.task = any (${ordered}::text[]) and j.concurrency_key <> ''
          then (select j.concurrency_key from signalbox.key_usage(j.task, j.concurrency_key) where first_id = j.id) end as ordered_by
      from (
        (select j.* from troubled, lateral (
          select id, task, first_task, queue, state, failures, retries, run_at, key, concurrency_key, held from signalbox.live_job j
          where ${failing} and j.task = troubled.task and troubled.task not like 'signalbox.%'
          order by failures desc limit ${OF_A_TASK}::int) j
        where j.state <> 'parked' and not j.held and (j.key is not null or j.task = any (${ordered}::text[]))
        limit ${IN_ALL}::int)
        union all
        select j.* from json_to_recordset(${JSON.stringify(parked)}::text::json) as p (id bigint, failures integer), lateral (
          select id, task, first_task, queue, state, p.failures, retries, run_at, key, concurrency_key, held from signalbox.live_job
          where id = p.id offset 0) j
        where j.state = 'parked' and (j.key is not null or j.task = any (${ordered}::text[]))) j)
    select id, task, queue, state, failures, retries, run_at as "runAt", ordered_by as "orderedBy", key,
      (select true from (${sql.unsafe(FOLLOWERS)}) f limit 1) is not null as holds, first.*
    from head, lateral (
      select coalesce(min(started_at), now()) as "firstTriedAt", coalesce(min(finished_at), now()) as "firstFailedAt" from (
        select started_at, finished_at from signalbox.attempt a where a.job_id = head.id and a.error is not null
        limit ${FIRST_ATTEMPTS}::int) a) as first
    where ordered_by is not null or key is not null`,
  );
}

export interface Followers {
  count: number;
  /** Whether any head has more than were counted. */
  capped: boolean;
  /** When the one that has waited longest fell due. */
  oldestAt: Date | null;
}

/** The jobs that wait for these heads. They share `most` equally. */
export async function countFollowers(
  sql: Queryable,
  heads: readonly FailingHead[],
  most: number,
): Promise<Followers> {
  const each = Math.ceil(most / heads.length);
  const given = heads.map(({ id, orderedBy }) => ({ id, ordered_by: orderedBy }));
  const [followers] = await byIndex(
    sql,
    sql<[Followers]>`
    select coalesce(sum(count), 0)::int as count, coalesce(max(count) >= ${each}::int, false) as capped, min(oldest) as "oldestAt"
    from jsonb_to_recordset(${JSON.stringify(given)}::text::jsonb) as given (id bigint, ordered_by text),
      lateral (
        select id, task, coalesce(first_task, task) as first_task, key, given.ordered_by
        from signalbox.live_job where id = given.id offset 0) as head,
      lateral (select count(*), min(run_at) as oldest from (select * from (${sql.unsafe(FOLLOWERS)}) f limit ${each}::int) f) as counted`,
  );
  return followers;
}
