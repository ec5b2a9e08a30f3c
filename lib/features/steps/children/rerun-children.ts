import type { Fragment } from "postgres";
import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { lockJobs, selectJobs } from "../../../engine/store";
import { rowWithId } from "../by-id";

/**
 * An expression: the parent of the job `child`, if that is a step's child and the parent has ended without completing.
 * To rerun such a child alone would do its work for a flow that may have been undone.
 */
export function failedParentOf(sql: Queryable, child: Fragment): Fragment {
  const parent = selectJobs(sql, { state: ["failed", "killed", "cancelled"], id: sql`s.job_id` });
  return sql`(select max(p.id) from signalbox.step s, lateral (${parent}) p where s.child_id = ${child})`;
}

/** For those of these jobs that have one: the outermost such parent, whose rerun resumes them. */
export async function outermostFailedParents(
  sql: Queryable,
  ids: readonly string[],
): Promise<Map<string, string>> {
  if (ids.length === 0) return new Map();
  const rows = await byIndex(
    sql,
    sql<{ id: string; parentId: string | null }[]>`
    select child.id, ${failedParentOf(sql, sql`child.id`)} as "parentId" from unnest(${ids}::bigint[]) as child (id)`,
  );
  const above = await outermostFailedParents(sql, [
    ...new Set(rows.flatMap(({ parentId }) => parentId ?? [])),
  ]);
  return new Map(
    rows.flatMap(({ id, parentId }) => (parentId ? [[id, above.get(parentId) ?? parentId]] : [])),
  );
}

/** A parent that has yet to hear of its child's failure, as under a rule's hold, waits for the child's rerun instead. */
export async function relinkChildren(
  tx: Queryable,
  reruns: readonly { id: string; rerunOf: string }[],
): Promise<void> {
  const earlier = reruns.map(({ rerunOf }) => rerunOf);
  const isUnheard = tx`s.child_id = any (${earlier}::bigint[]) and (s.settled is null and s.state in ('failed', 'waiting')) is true`;
  const steps = await byIndex(
    tx,
    tx<{ id: string }[]>`select job_id as id from signalbox.step s where ${isUnheard}`,
  );
  if (steps.length === 0) return;
  const parents = await lockJobs(tx, { id: steps.map(({ id }) => id), claimed: false, skipLocked: true }, [
    "id",
  ]);
  await byIndex(
    tx,
    tx`
    update signalbox.step s set state = 'waiting', error = null, final = false, finished_at = null,
      child_id = (${rowWithId(
        tx,
        reruns.map(({ id, rerunOf }) => ({ id: rerunOf, rerunId: id })),
        tx`s.child_id`,
      )} ->> 'rerunId')::bigint
    where ${isUnheard} and (s.job_id = any (${parents.map(({ id }) => id)}::bigint[])) is true`,
  );
}
