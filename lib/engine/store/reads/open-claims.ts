import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { LIVE_STATES } from "../../../model/states";
import { isClaimed, statesOf, type JobFilter } from "./job-filter";

/**
 * A subquery of the claimed rows of a table, whose cost holds under an old transaction. It lacks those of a claim whose
 * answer was lost, which do not run, and which their node is about to give back.
 */
export function underOpenClaims(sql: Queryable, table: "live_job" | "job_claim"): Fragment {
  return sql`
    select held.* from signalbox.open_claims() c, lateral (
      select *, xmin as written_by from signalbox.${sql(table)} held
      where held.node_id = c.node_id and held.claim between c.first_claim and c.last_claim offset 0) as held`;
}

/** Where a read finds a filter's rows. The whole table serves one that names its jobs or their node. */
export function rowsFor(sql: Queryable, filter: JobFilter, table: "live_job" | "job_claim"): Fragment {
  const claimed = table === "job_claim" || (filter.claimed ?? statesOf(filter, LIVE_STATES).every(isClaimed));
  const isNamed = (filter.id ?? filter.idRanges ?? filter.nodeId) !== undefined || filter.stopping;
  return claimed && !isNamed ? sql`(${underOpenClaims(sql, table)})` : sql`signalbox.${sql(table)}`;
}
