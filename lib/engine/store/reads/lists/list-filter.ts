import type { Fragment } from "postgres";
import type { Queryable } from "../../../../../db/connection";
import { allOf, unionAll } from "../../../../../db/fragments";
import { isFinished, type JobState } from "../../../../model/states";
import type { JobFilter } from "../job-filter";
import { selectJobs } from "../select-jobs";

/** What an operator can ask a list for. Any mix of these must be quick, though no index serves most. */
export interface ListFilter {
  state?: readonly JobState[];
  ids?: readonly string[];
  /** See `JobFilter`. */
  idRanges?: string;
  /** What every job that meets `where` holds, so that the search index can rule others out. */
  sought?: Sought;
  /** The task that a job was enqueued as, or has gone on as. */
  task?: string;
  queue?: string;
  rule?: string;
  parent?: string;
  /** From (inclusive) and to (exclusive): when a job finished, or for a live one when it was enqueued. */
  from?: Date;
  to?: Date;
  /** Any other condition, on the fields of the job `j`. */
  where?: Fragment;
}

export interface Sought {
  /** Each is part of one of the job's words, as `indexWords` was given them. */
  words: string[];
  /** Each is one of its tags, in the same way. */
  tags: string[];
  /** But for the job with this id, which may match all the same. */
  orId?: string;
}

function testOf(sql: Queryable, tests: (Fragment | "" | undefined)[]): Fragment | undefined {
  return tests.some(Boolean) ? allOf(sql, tests) : undefined;
}

/** All of a filter but its states and ids, as a condition on the live job `j`. */
export function liveTest(sql: Queryable, filter: ListFilter): Fragment | undefined {
  const { task, queue, rule, parent, from, to, where } = filter;
  return testOf(sql, [
    task && sql`j.task = ${task} or j.first_task = ${task}`,
    queue && sql`j.queue = ${queue}`,
    rule && sql`j.rule = ${rule}`,
    parent && sql`j.parent_id = ${parent}::int8`,
    from && sql`j.created_at >= ${from}::timestamptz`,
    to && sql`j.created_at < ${to}::timestamptz`,
    where,
  ]);
}

/** A filter, but for its states, as the part that history's indexes serve and a condition on `j` for the rest. */
export function splitForHistory(sql: Queryable, filter: ListFilter): { indexed: JobFilter; test?: Fragment } {
  const { ids, idRanges, task, queue, rule, parent, from, to, where } = filter;
  return {
    indexed: { id: ids, idRanges, task, rule, parentId: parent, finishedSince: from, finishedBefore: to },
    test: testOf(sql, [queue && sql`j.queue = ${queue}`, where]),
  };
}

/** A subquery of all the jobs in a list, however many. */
export function selectJobList(sql: Queryable, filter: ListFilter): Fragment {
  const { indexed, test } = splitForHistory(sql, filter);
  const states = filter.state ? [...new Set(filter.state)] : (["live", "finished"] as const);
  if (states.length === 0) return selectJobs(sql, { state: "live", id: [] });
  return unionAll(
    sql,
    states.map((state) =>
      state === "finished" || (state !== "live" && isFinished(state))
        ? selectJobs(sql, { ...indexed, state, where: test })
        : selectJobs(sql, { id: filter.ids, idRanges: filter.idRanges, state, where: liveTest(sql, filter) }),
    ),
  );
}

/** A subquery of the latest failed jobs that may be in a list. `matches` says of each whether it is. */
export function selectLatestFailed(sql: Queryable, filter: ListFilter, limit: number): Fragment {
  const { indexed, test = sql`true` } = splitForHistory(sql, filter);
  const latest = selectJobs(sql, { ...indexed, state: "failed", order: "finished desc", limit });
  return sql`select *, ${test} as matches from (${latest}) j`;
}
