import type postgres from "postgres";
import type { Queryable } from "../../../../db/connection";

/** Whether the job `j` belongs to a rule that is held, and so may not become ready. */
export function isHeld(sql: Queryable): postgres.Fragment {
  return sql`coalesce(j.rule = any (array(select name from signalbox.rule where state = 'held')), false)`;
}
