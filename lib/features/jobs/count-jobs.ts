import type { Queryable } from "../../../db/connection";
import { unionAll } from "../../../db/fragments";
import { indexedRead } from "../../../db/indexed-read";
import type { Count } from "../../model/api/common";
import { isFinished, JOB_STATES, type JobState } from "../../model/states";
import { finishedPath, narrowLive, pathsOfState } from "./job-paths";
import { statesOf } from "./job-sources";
import type { JobCounts, JobFilter } from "./model/jobs";

/** How many jobs of each state are read, and how many if their text is searched. */
const COUNT_CAP = 10_000;
const SEARCH_CAP = 5000;

type Part = Count & { state: JobState };

async function countParts(sql: Queryable, filter: JobFilter): Promise<Part[]> {
  const states = statesOf(filter);
  const live = states.every(isFinished) ? filter : await narrowLive(sql, filter);
  const parts = [];
  for (const state of states) {
    const paths = isFinished(state)
      ? [finishedPath(sql, filter, state)]
      : await pathsOfState(sql, live, state);
    for (const { rows, test, each } of paths) {
      const cap = filter.q || filter.error !== undefined ? SEARCH_CAP : COUNT_CAP;
      // A search counts among the jobs that its list shows first.
      const order = isFinished(state) ? sql`order by finished_at desc` : sql``;
      const read = each(sql`
        select ${test ?? sql`true`} as matches from (${rows()}) walked ${order} limit ${cap + 1}::int`);
      parts.push(sql`
        select ${state}::text as state, count(*) > ${cap}::int as capped, least(count(*) filter (where matches), ${cap}::int)::int as count
        from (select * from (${read}) lanes limit ${cap + 1}::int) counted`);
    }
  }
  return parts.length > 0 ? sql<Part[]>`${unionAll(sql, parts)}` : [];
}

function sum(counts: readonly Count[], cap = Infinity): Count {
  const count = counts.reduce((total, each) => total + each.count, 0);
  return { count: Math.min(count, cap), capped: count > cap || counts.some((each) => each.capped) };
}

export async function countJobs(sql: Queryable, filter: JobFilter): Promise<JobCounts> {
  const parts = await indexedRead(sql, (tx) => countParts(tx, filter));
  const inState = (state: JobState): Count =>
    sum(
      parts.filter((part) => part.state === state),
      COUNT_CAP,
    );
  const states = Object.fromEntries(JOB_STATES.map((state) => [state, inState(state)]));
  return { total: sum(Object.values(states)), states: states as JobCounts["states"] };
}
