import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";

const BATCH = 5000;

/** Gives jobs that were enqueued before their task was known the task's settings, now that it is. */
export async function routeJobs(sql: Queryable): Promise<void> {
  for (let count = BATCH; count >= BATCH;) {
    ({ count } = await byIndex(
      sql,
      sql`
      update signalbox.live_job j
      set unrouted = null, concurrency_key = signalbox.concurrency_key(c.settings, j.payload),
        queue = case when j.unrouted & 1 > 0 then c.settings ->> 'queue' else j.queue end,
        priority = case when j.unrouted & 2 > 0 then (c.settings ->> 'priority')::integer else j.priority end
      from signalbox.catalogue c, lateral (
        select id from signalbox.live_job where task = c.name and unrouted is not null and claim is null
        limit ${BATCH} for update skip locked
      ) as unrouted
      where c.kind = 'task' and j.id between unrouted.id and unrouted.id`,
    ));
  }
}

/**
 * Gives the next batch of jobs past `afterId` the concurrency keys that these paths, by task, give them: all that
 * differ, or with `onlyMissing` those that have none. A built-in task's keys need not come from its payload, so
 * they stand. Returns the id to go on from, or null at the end.
 */
export async function rekeyJobs(
  sql: Queryable,
  paths: Record<string, string>,
  afterId: string,
  onlyMissing: boolean,
): Promise<string | null> {
  const [{ last }] = await sql<[{ last: string | null }]>`
    with batch as (
      select id, task, concurrency_key as old, ${JSON.stringify(paths)}::text::jsonb ->> task as path,
        coalesce(step_payload, payload) as payload
      from signalbox.live_job where id > ${afterId}::bigint order by id limit ${BATCH}
    ), wanted as materialized (
      select id, old, signalbox.key_at(payload, path) as key from batch
      where path is not null and (old = '' or not (${onlyMissing}::boolean or task like 'signalbox.%'))
    ), rekeyed as (
      update signalbox.live_job j set concurrency_key = wanted.key
      from wanted, lateral (select id from signalbox.live_job where id = wanted.id and wanted.key <> wanted.old for update skip locked) as free
      where j.id = free.id
    )
    select case when count(*) = ${BATCH} then max(id) end as last from batch`;
  return last;
}
