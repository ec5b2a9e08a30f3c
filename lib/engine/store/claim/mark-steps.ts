import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";

/**
 * A statement for a `with`: marks these jobs as having steps, unless their claims have changed, and returns them. They
 * need rows of their own, and a null claim stands for a job that no node holds. Run it by indexes alone.
 */
export function markSteps(sql: Queryable, jobs: readonly { id: string; claim: string | null }[]): Fragment {
  const sorted = [...jobs].sort((a, b) => Number(a.id) - Number(b.id));
  return sql`
    update signalbox.live_job j set has_steps = true
    from unnest(${sorted.map(({ id }) => id)}::bigint[], ${sorted.map(({ claim }) => claim)}::bigint[]) as held (id, claim)
    where j.id between held.id and held.id and j.claim is not distinct from held.claim
    returning j.id, j.claim, j.task, j.step_payload`;
}
