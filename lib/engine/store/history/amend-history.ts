import type { Queryable } from "../../../../db/connection";
import { allHooks } from "../owners";

/** Records each of these jobs as the latest rerun of its `rerunOf`. */
export async function markRerun(
  tx: Queryable,
  reruns: readonly { id: string; rerunOf: string | null }[],
): Promise<void> {
  const rerunIds = Object.fromEntries(reruns.flatMap(({ id, rerunOf }) => (rerunOf ? [[rerunOf, id]] : [])));
  const ids = Object.keys(rerunIds);
  if (ids.length === 0) return;
  // No join, whose plan would depend on the statistics of history.
  await tx`
    update signalbox.job_history set rerun_id = ((select ${JSON.stringify(rerunIds)}::text::jsonb) ->> id::text)::bigint
    where id = any (${ids}::bigint[])`;
  const pairs = reruns.flatMap(({ id, rerunOf }) => (rerunOf ? { id, rerunOf } : []));
  for (const hooks of await allHooks()) await hooks.rerun?.(tx, pairs);
}

/** For an owner that knows better: the job's work was committed, whatever ended it. The result is JSON text. */
export async function markCompleted(tx: Queryable, id: string, result: string): Promise<void> {
  await tx`
    update signalbox.job_history
    set state = 'completed', retention = 'completed', outcome = 'completed', result = ${result}::text::json,
      error = null, stack = null, stop_by = null, attempts = 1
    where id = ${id}::bigint`;
}

/** Deletes a job's failed attempts at this task whose numbers lie between the two. */
export async function forgetAttempts(
  sql: Queryable,
  id: string,
  { task, after, before }: { task: string; after: number; before: number },
): Promise<void> {
  await sql`
    delete from signalbox.attempt
    where job_id = ${id}::bigint and task = ${task}::text and outcome = 'failed'
      and number > ${after}::integer and number < ${before}::integer`;
}
