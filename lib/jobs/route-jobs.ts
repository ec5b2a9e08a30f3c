import type { Queryable } from "../../db/connection";

/** Gives jobs that were enqueued before their task was known the task's queue and priority, now that it is. */
export async function routeJobs(sql: Queryable): Promise<void> {
  await sql`
    update signalbox.job j
    set unrouted = null, concurrency_key = signalbox.concurrency_key(c.settings, j.payload),
      queue = case when j.unrouted & 1 > 0 then c.settings ->> 'queue' else j.queue end,
      priority = case when j.unrouted & 2 > 0 then (c.settings ->> 'priority')::integer else j.priority end
    from signalbox.catalogue c, lateral (
      select id from signalbox.job where task = c.name and unrouted is not null and claim is null for update skip locked
    ) as unrouted
    where c.kind = 'task' and j.id = unrouted.id`;
}

/** Works the keys of these tasks' jobs out again, after a deploy has changed where they come from. */
export async function rekeyJobs(sql: Queryable, tasks: readonly string[]): Promise<void> {
  if (tasks.length === 0) return;
  await sql`
    update signalbox.job j set concurrency_key = signalbox.concurrency_key(c.settings, j.payload)
    from signalbox.catalogue c
    where c.kind = 'task' and c.name = any (${tasks}::text[]) and j.task = c.name`;
}
