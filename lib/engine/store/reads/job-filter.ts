import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { allOf } from "../../../../db/fragments";
import {
  FINISHED_STATES,
  JOB_STATES,
  LIVE_STATES,
  RETENTION_CLASSES,
  type FinishedState,
  type JobState,
} from "../../../model/states";
import type { JobFields } from "./job-fields";

/** One value, any of several, or SQL that can stand to the right of `=`: a qualified column, or `any (array(…))`. */
export type Match = string | readonly string[] | Fragment;
type Moment = Date | string | Fragment;

export type JobStates = "any" | "live" | "finished" | JobState | readonly JobState[];

/** Which jobs a read or a write is about: those that meet every condition given. */
export interface JobFilter {
  state?: JobStates;
  id?: Match;
  task?: Match;
  queue?: Match;
  rule?: Match;
  parentId?: Match;
  /** Whether it belongs to a delivery. */
  delivery?: boolean;

  // Only a live job meets any of these.
  nodeId?: Match;
  /** The fan-out that it is a work item of. */
  itemOf?: Match;
  /** Whether a node holds it: it is prefetched or running. */
  claimed?: boolean;
  /** Whether it has been asked to stop, and its node has yet to answer. */
  stopping?: boolean;
  /** Whether it waits for its rule to be activated. */
  held?: boolean;
  /** Whether its `runAt` has come. */
  due?: boolean;
  waitsFor?: NonNullable<JobFields["waitsFor"]>;

  // Only a finished job meets any of these. A time makes a read of history much cheaper.
  /** Inclusive. */
  finishedSince?: Moment;
  finishedBefore?: Moment;
  /** Whether it has been rerun. */
  rerun?: boolean;

  /** Any other condition, on the fields of the job `j`. Expect no index to serve it. */
  where?: Fragment;
}

const LIVE_ONLY = ["nodeId", "itemOf", "claimed", "stopping", "held", "due", "waitsFor"] as const;
const FINISHED_ONLY = ["finishedSince", "finishedBefore", "rerun"] as const;

export const isClaimed = (state: JobState): boolean => state === "prefetched" || state === "running";

/** Those of `among` that the filter's `state` admits. */
export function statesOf<State extends JobState>(
  { state = "any" }: JobFilter,
  among: readonly State[],
): State[] {
  if (state === "any") return [...among];
  const wanted = state === "live" ? LIVE_STATES : state === "finished" ? FINISHED_STATES : [state].flat();
  return among.filter((each) => wanted.some((one) => one === each));
}

export function admits(filter: JobFilter, jobs: "live" | "finished"): boolean {
  const others = jobs === "live" ? FINISHED_ONLY : LIVE_ONLY;
  const states = statesOf({ state: jobs }, statesOf(filter, JOB_STATES));
  return states.length > 0 && others.every((key) => filter[key] === undefined);
}

/** Conditions on one row, each absent if its value is. A `test` is SQL that starts with a column's name. */
interface Conditions {
  among(name: string, values: readonly string[]): Fragment;
  is(test: string, wanted: boolean | undefined): Fragment | false;
  equals(name: string, type: "int8" | "text", match: Match | undefined): Fragment | false;
  compares(test: string, moment: Moment | undefined): Fragment | false;
  /** All of them, in a form that no index serves. */
  hidden(tests: (Fragment | false)[]): Fragment | false;
}

/** States and flags are written out, since a parameter can pick no partial index or partition. */
function conditionsOn(sql: Queryable, alias: string): Conditions {
  const column = (name: string): Fragment => sql.unsafe(`${alias}.${name}`);
  return {
    among: (name, values) => column(`${name} in ('${values.join("', '")}')`),
    is: (test, wanted) => wanted !== undefined && (wanted ? column(test) : sql`not (${column(test)})`),
    equals(name, type, match) {
      if (typeof match === "string") return sql`${column(name)} = ${match}::${sql.unsafe(type)}`;
      if (Array.isArray(match)) return sql`${column(name)} = any (${match}::${sql.unsafe(type)}[])`;
      return match !== undefined && sql`${column(name)} = ${match}`;
    },
    compares(test, moment) {
      const value = moment instanceof Date ? moment.toISOString() : moment;
      // By way of text, since the driver would drop the microseconds.
      if (typeof value === "string") return sql`${column(test)} ${value}::text::timestamptz`;
      return value !== undefined && sql`${column(test)} (${value})`;
    },
    hidden: (tests) => tests.some(Boolean) && sql`(${allOf(sql, tests)}) is true`,
  };
}

/**
 * A filter, but for its `where`, as a condition on a row of `signalbox.job`. The table's statistics are always stale,
 * so where one index is surely the shortest, the other conditions are hidden from the planner: ids come first,
 * and then the claimed jobs, of which there are few.
 */
export function liveCondition(sql: Queryable, filter: JobFilter, alias: string): Fragment {
  if (!admits(filter, "live")) return sql`false`;
  const { among, is, equals, hidden } = conditionsOn(sql, alias);
  const states = statesOf(filter, LIVE_STATES);
  const claimed = filter.claimed ?? (states.every(isClaimed) || filter.stopping || undefined);
  const byClaim = [
    is("node_id is not null", claimed),
    equals("node_id", "int8", filter.nodeId),
    is("stop is not null", filter.stopping),
  ];
  const others = [
    states.length < LIVE_STATES.length && among("state", states),
    equals("task", "text", filter.task),
    equals("queue", "text", filter.queue),
    equals("rule", "text", filter.rule),
    equals("parent_id", "int8", filter.parentId),
    equals("item_of", "int8", filter.itemOf),
    equals("waits_for", "text", filter.waitsFor),
    is("delivery_id is not null", filter.delivery),
    is("held", filter.held),
    is("run_at <= now()", filter.due),
  ];
  if (filter.id !== undefined)
    return allOf(sql, [equals("id", "int8", filter.id), hidden([...byClaim, ...others])]);
  return allOf(sql, claimed || filter.nodeId ? [...byClaim, hidden(others)] : [...byClaim, ...others]);
}

/** For the store's writes: the whole filter, as a condition on `signalbox.job j`. */
export function liveWhere(sql: Queryable, filter: JobFilter): Fragment {
  return allOf(sql, [liveCondition(sql, filter, "j"), filter.where]);
}

/** The parts of history that can hold such jobs. See `finishJobs`. */
function retentionClasses(states: readonly FinishedState[], delivery: boolean | undefined): string[] {
  const plain = states.map((state) => (state === "failed" || state === "killed" ? "failed" : "completed"));
  return [...new Set(delivery ? [] : plain), ...(delivery === false ? [] : ["deliveries"])];
}

/** A filter, but for its `where`, as a condition on a row of `signalbox.job_history`. Ids come first here too. */
export function finishedCondition(sql: Queryable, filter: JobFilter, alias: string): Fragment {
  if (!admits(filter, "finished")) return sql`false`;
  const { among, is, equals, compares, hidden } = conditionsOn(sql, alias);
  const states = statesOf(filter, FINISHED_STATES);
  const classes = retentionClasses(states, filter.delivery);
  const others = [
    states.length < FINISHED_STATES.length && among("state", states),
    equals("task", "text", filter.task),
    equals("queue", "text", filter.queue),
    equals("rule", "text", filter.rule),
    equals("parent_id", "int8", filter.parentId),
  ];
  return allOf(sql, [
    // Either way the other parts are skipped. But where a new part has no statistics, the planner takes `=` to match few
    // rows, and reads them all.
    ...RETENTION_CLASSES.map((other) => !classes.includes(other) && is(`retention <> '${other}'`, true)),
    ...(filter.id === undefined ? others : [equals("id", "int8", filter.id), hidden(others)]),
    compares("finished_at >=", filter.finishedSince),
    compares("finished_at <", filter.finishedBefore),
    is("rerun_id is not null", filter.rerun),
  ]);
}
