import type { Queryable } from "../../../../../db/connection";
import { unionAll } from "../../../../../db/fragments";
import { indexedRead } from "../../../../../db/indexed-read";
import type { Count } from "../../../../model/api/common";
import { isFinished, JOB_STATES, type JobState } from "../../../../model/states";
import { narrowSearch } from "../../search/narrow-search";
import { statesOf } from "../job-filter";
import { selectJobs } from "../select-jobs";
import type { ListFilter } from "./list-filter";
import { finishedPath, narrowLive, pathsOfState } from "./paths";

type Part = Count & { state: JobState };

/** Counts the jobs of a list in parts, of which a state may have several or none. Each reads `cap` jobs at most. */
export function countJobList(sql: Queryable, asked: ListFilter, cap: number): Promise<Part[]> {
  return indexedRead(sql, async (tx) => {
    const { filter } = await narrowSearch(tx, asked);
    const states = statesOf(filter, JOB_STATES);
    const live = states.every(isFinished) ? filter : await narrowLive(tx, filter);
    const parts = [];
    for (const state of states) {
      const paths = isFinished(state)
        ? [finishedPath(tx, filter, state)]
        : await pathsOfState(tx, live, state);
      // A search counts among the jobs that its list shows first.
      const order = isFinished(state) ? "finished desc" : undefined;
      for (const { jobs, test, each } of paths) {
        const read = each(
          tx`select ${test ?? tx`true`} as matches from (${selectJobs(tx, { ...jobs, order, limit: cap + 1 })}) j`,
        );
        parts.push(tx`
          select ${state}::text as state, count(*) > ${cap}::int as capped, least(count(*) filter (where matches), ${cap}::int)::int as count
          from (select * from (${read}) lanes limit ${cap + 1}::int) counted`);
      }
    }
    return parts.length > 0 ? tx<Part[]>`${unionAll(tx, parts)}` : [];
  });
}
