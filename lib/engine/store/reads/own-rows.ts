import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { allOf } from "../../../../db/fragments";
import { FINISHED_STATES, LIVE_STATES, RETENTION_CLASSES, type FinishedState } from "../../../model/states";
import { conditionsOn, kindConditions } from "./conditions";
import { fieldsOfRow } from "./job-fields";
import { admits, isClaimed, statesOf, type JobFilter } from "./job-filter";
import { rowsFor } from "./open-claims";

/**
 * A filter, but for its `where`, as a condition on a row of `signalbox.live_job`. The table's statistics are always stale,
 * so where one index is surely the shortest, the other conditions are hidden from the planner: ids come first,
 * and then the claimed jobs, of which there are few.
 */
function liveCondition(sql: Queryable, filter: JobFilter, alias: string): Fragment {
  if (!admits(filter, "live")) return sql`false`;
  const { among, is, equals, hidden } = conditionsOn(sql, alias);
  const states = statesOf(filter, LIVE_STATES);
  const claimed = filter.claimed ?? (states.every(isClaimed) || filter.stopping || undefined);
  const byClaim = [
    is("claim is not null", claimed ?? (filter.nodeId === undefined ? undefined : true)),
    equals("node_id", "int8", filter.nodeId),
    is("stop is not null", filter.stopping),
  ];
  const others = [
    states.length < LIVE_STATES.length && among("state", states),
    ...kindConditions(sql, alias, filter),
    equals("parent_id", "int8", filter.parentId),
    equals("item_of", "int8", filter.itemOf),
    equals("waits_for", "text", filter.waitsFor),
    is("delivery_id is not null", filter.delivery),
    is("held", filter.held),
    is("run_at <= now()", filter.due),
  ];
  if (filter.id !== undefined || filter.idRanges)
    return allOf(sql, [equals("id", "int8", filter.id), hidden([...byClaim, ...others])]);
  return allOf(sql, claimed || filter.nodeId ? [...byClaim, hidden(others)] : [...byClaim, ...others]);
}

/** For the store's writes: the whole filter, as a condition on `signalbox.live_job j`. */
export function liveWhere(sql: Queryable, filter: Omit<JobFilter, "idRanges">): Fragment {
  return allOf(sql, [liveCondition(sql, filter, "j"), filter.where]);
}

/** The parts of history that can hold such jobs. See `finishJobs`. */
function retentionClasses(states: readonly FinishedState[], delivery: boolean | undefined): string[] {
  const plain = states.map((state) => (state === "failed" || state === "killed" ? "failed" : "completed"));
  return [...new Set(delivery ? [] : plain), ...(delivery === false ? [] : ["deliveries"])];
}

/** A filter, but for its `where`, as a condition on a row of `signalbox.job_history`. Ids come first here too. */
function finishedCondition(sql: Queryable, filter: JobFilter, alias: string): Fragment {
  if (!admits(filter, "finished")) return sql`false`;
  const { among, is, equals, compares, hidden } = conditionsOn(sql, alias);
  const states = statesOf(filter, FINISHED_STATES);
  const classes = retentionClasses(states, filter.delivery);
  const others = [
    states.length < FINISHED_STATES.length && among("state", states),
    ...kindConditions(sql, alias, filter),
    equals("parent_id", "int8", filter.parentId),
  ];
  return allOf(sql, [
    // Either way the other parts are skipped. But where a new part has no statistics, the planner takes `=` to match few
    // rows, and reads them all.
    ...RETENTION_CLASSES.map((other) => !classes.includes(other) && is(`retention <> '${other}'`, true)),
    ...(filter.id === undefined && !filter.idRanges
      ? others
      : [equals("id", "int8", filter.id), hidden(others)]),
    compares("finished_at >=", filter.finishedSince),
    compares("finished_at <", filter.finishedBefore),
    is("rerun_id is not null", filter.rerun),
  ]);
}

/** A subquery of the jobs that have rows of their own, and that meet a filter but for its `where`. */
export function selectOwnRows(sql: Queryable, filter: JobFilter, jobs: "live" | "finished"): Fragment {
  const [table, condition] =
    jobs === "live"
      ? ([rowsFor(sql, filter, "live_job"), liveCondition] as const)
      : ([sql`signalbox.job_history`, finishedCondition] as const);
  const rows = sql`
    select ${sql.unsafe(fieldsOfRow(jobs))} from ${table} stored where ${condition(sql, filter, "stored")}`;
  if (!filter.idRanges) return rows;
  return sql`
    select found.* from unnest(${filter.idRanges}::text::int8multirange) as ids,
      lateral (${rows} and stored.id >= lower(ids) and stored.id < upper(ids) offset 0) as found`;
}
