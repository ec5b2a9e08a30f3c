import type postgres from "postgres";
import type { Queryable } from "../../../../db/connection";

// Expressions of a delivery `d` and its subscription `s`.

/** What a row is listed for. Under another list, report or type of destination, its columns may mean something else. */
export function rowSource(sql: Queryable): postgres.Fragment {
  return sql`signalbox.report_source(s.task || ' ' || (s.destination ->> 'type'), s.for_each)`;
}

/** Whether its next job has to run the list: it has no row yet, or one that is bad, outdated or to be looked up again. */
export function needsList(sql: Queryable): postgres.Fragment {
  return sql`(s.for_each is not null and (d.listing or d.row_source is distinct from ${rowSource(sql)}))`;
}

/** Whether it is a row of a subscription that has no list any more. The subscription's own params are not its recipient's. */
export function isOrphan(sql: Queryable): postgres.Fragment {
  return sql`(s.for_each is null and d.row_values is not null)`;
}

/** The task that its job runs. */
export function taskToRun(sql: Queryable): postgres.Fragment {
  return sql`(case when d.listing and s.for_each is not null then s.for_each ->> 'task' else s.task end)`;
}

/** The params of its report, as `json`. */
export function reportParams(sql: Queryable): postgres.Fragment {
  return sql`(case when s.for_each is null or d.row_params is null then s.params
    else (s.params::jsonb || d.row_params)::json end)`;
}

/** The params of `taskToRun`. */
export function paramsToRun(sql: Queryable): postgres.Fragment {
  return sql`(case when d.listing and s.for_each is not null then coalesce(s.for_each -> 'params', '{}')
    else ${reportParams(sql)} end)`;
}

/** For a row of `subscription`, by itself: how many deliveries an occurrence may be expected to make. */
export function deliveriesEach(sql: Queryable): postgres.Fragment {
  return sql`(case when for_each is null then 1 else greatest(listed_rows, 1) end)`;
}
