import type postgres from "postgres";
import type { Queryable } from "../../../../db/connection";

/** Whether a job's rule, by default that of the job `j`, is held, so that the job may not become ready. */
export function isHeld(sql: Queryable, rule: postgres.Fragment = sql`j.rule`): postgres.Fragment {
  return sql`coalesce(${rule} = any (array(select name from signalbox.rule where state = 'held')), false)`;
}
