import type { Queryable } from "../../../db/connection";
import { countJobList } from "../../engine/store";
import type { Count } from "../../model/api/common";
import { sumOf } from "../../model/lists";
import { JOB_STATES, type JobState } from "../../model/states";
import { toListFilter } from "./list-filter";
import type { JobCounts, JobFilter } from "./model/jobs";

/** How many jobs of each state are read, and how many if their text is searched. */
const COUNT_CAP = 10_000;
const SEARCH_CAP = 5000;

function sum(counts: readonly Count[], cap = Infinity): Count {
  const count = sumOf(counts, (each) => each.count);
  return { count: Math.min(count, cap), capped: count > cap || counts.some((each) => each.capped) };
}

export async function countJobs(sql: Queryable, filter: JobFilter): Promise<JobCounts> {
  const cap = filter.q || filter.error !== undefined ? SEARCH_CAP : COUNT_CAP;
  const parts = await countJobList(sql, toListFilter(sql, filter), cap);
  const partsIn = (state: JobState): Count[] => parts.filter((part) => part.state === state);
  const states = Object.fromEntries(JOB_STATES.map((state) => [state, sum(partsIn(state), COUNT_CAP)]));
  return { total: sum(Object.values(states)), states: states as JobCounts["states"] };
}
