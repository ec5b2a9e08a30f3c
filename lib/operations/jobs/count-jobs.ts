import type { Queryable } from "../../../db/connection";
import type { Count } from "../../model/api/common";
import type { JobCounts, JobFilter } from "../../model/api/jobs";
import { isFinished, JOB_STATES, type JobState } from "../../model/states";
import { unionAll } from "../fragments";
import { finishedSource, liveSource, scanCondition, statesOf } from "./job-sources";

const COUNT_CAP = 10_000;
/** How many jobs of each state are read for a filter that no index answers. */
const SCAN_CAP = 20_000;

export async function countJobs(sql: Queryable, filter: JobFilter): Promise<JobCounts> {
  const scans = scanCondition(sql, filter) !== undefined;
  const cap = scans ? SCAN_CAP : COUNT_CAP;
  const parts = statesOf(filter).map((state) => {
    const source = isFinished(state)
      ? sql`${finishedSource(sql, filter, state)} order by finished_at desc`
      : liveSource(sql, filter, state);
    return sql`
      select ${state}::text as state, count(*) > ${cap}::int as capped,
        least(count(*) filter (where ${scanCondition(sql, filter) ?? sql`true`}), ${cap}::int)::int as count
      from (${source} limit ${cap + 1}::int) j`;
  });
  const rows = parts.length ? await sql<(Count & { state: JobState })[]>`${unionAll(sql, parts)}` : [];

  const states = Object.fromEntries(JOB_STATES.map((state) => [state, { count: 0, capped: false }]));
  for (const { state, count, capped } of rows) states[state] = { count, capped };
  const total = {
    count: rows.reduce((sum, row) => sum + row.count, 0),
    capped: rows.some((row) => row.capped),
  };
  return { total, states: states as JobCounts["states"] };
}
