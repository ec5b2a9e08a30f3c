import type { Queryable } from "../../../db/connection";
import type { FailureGroup, FailureGroups, JobFilter } from "../../model/api/jobs";
import { WRITE_TASK } from "../../model/sync";
import { errorPreview, finishedSource, scanCondition } from "./job-sources";

const LATEST_FAILURES = 5000;
const MAX_GROUPS = 100;

type Row = Omit<FailureGroup, "firstAt" | "lastAt"> & { firstAt: Date; lastAt: Date; capped: boolean };

/** The latest failed jobs by task and error, the largest group first. */
export async function groupFailures(sql: Queryable, filter: JobFilter): Promise<FailureGroups> {
  if (filter.state && !filter.state.includes("failed")) return { items: [], capped: false };
  const rows = await sql<Row[]>`
    with latest as (
      select id, task, name, key, queue, node, parent_id, rerun_id, finished_at, payload, error
      from (${finishedSource(sql, filter, "failed")} order by finished_at desc limit ${LATEST_FAILURES}::int) j)
    select task, ${errorPreview(sql)} as message, left(min(error ->> 'name'), 100) as name,
      count(*)::int as count, (count(*) filter (where rerun_id is null and task <> ${WRITE_TASK}))::int as open,
      min(finished_at) as "firstAt", max(finished_at) as "lastAt",
      (array_agg(id order by finished_at desc))[1] as "lastJobId",
      (select count(*) from latest) = ${LATEST_FAILURES}::int or count(*) over () > ${MAX_GROUPS}::int as capped
    from latest where error is not null and ${scanCondition(sql, filter) ?? sql`true`}
    group by 1, 2 order by count desc, "lastAt" desc limit ${MAX_GROUPS}::int`;
  return {
    items: rows.map(({ capped: _capped, firstAt, lastAt, ...group }) => ({
      ...group,
      firstAt: firstAt.toISOString(),
      lastAt: lastAt.toISOString(),
    })),
    capped: rows[0]?.capped ?? false,
  };
}
