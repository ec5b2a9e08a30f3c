import type { Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";

/**
 * Makes waiting jobs due now, and returns the ids that it fitted. One that is held, or behind another with its
 * key, goes on waiting for that.
 */
export async function runNow(sql: Queryable, ids: readonly string[]): Promise<string[]> {
  const rows = await sql<{ id: string }[]>`
    update signalbox.job
    set run_at = least(run_at, now()), state = case when held or behind is not null then state else 'ready' end
    where id = any (${ids}::bigint[]) and state in ('scheduled', 'ready')
    returning id`;
  await notify(sql, "jobs");
  return rows.map((row) => row.id);
}

/** Sets the priority of jobs that no node holds, and returns the ids that it fitted. */
export async function setPriority(
  sql: Queryable,
  ids: readonly string[],
  priority: number,
): Promise<string[]> {
  const rows = await sql<{ id: string }[]>`
    update signalbox.job set priority = ${priority}, unrouted = nullif(unrouted & 1, 0)
    where id = any (${ids}::bigint[]) and state in ('scheduled', 'ready')
    returning id`;
  await notify(sql, "jobs");
  return rows.map((row) => row.id);
}
