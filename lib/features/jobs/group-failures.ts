import type { Queryable } from "../../../db/connection";
import { indexedRead } from "../../../db/indexed-read";
import { selectLatestFailed } from "../../engine/store";
import { errorPreview, failedStepPattern, toListFilter } from "./list-filter";
import type { FailureGroup, FailureGroups, JobFilter } from "./model/jobs";
import type { Reruns } from "./rerun/part";
import { refusalCode, refusalLabel } from "./rerun/refusals";

const LATEST_FAILURES = 5000;
const MAX_GROUPS = 100;

type Row = Omit<FailureGroup, "firstAt" | "lastAt"> & { firstAt: Date; lastAt: Date; capped: boolean };

/** The latest failed jobs by task, step and error, the largest group first. */
export async function groupFailures(
  sql: Queryable,
  parts: readonly Reruns[],
  filter: JobFilter,
): Promise<FailureGroups> {
  if (filter.state && !filter.state.includes("failed")) return { items: [], capped: false };
  const rows = await indexedRead(
    sql,
    (tx) => tx<Row[]>`
    with latest as (
      select id, task, key, delivery_id, parent_id, rerun_id, finished_at, error::text as text, matches
      from (${selectLatestFailed(sql, toListFilter(sql, filter), LATEST_FAILURES)}) j
    ), alike as materialized (
      -- Parsing an error costs more than all the rest, and many are the same to the letter.
      select task, text::json as error, count(*), count(*) filter (where open and key is null) as open,
        case when open then key end as key, min(unfit) as unfit,
        min(finished_at) as first_at, max(finished_at) as last_at,
        max(array[extract(epoch from finished_at), id]) as last
      from (
        select *, rerun_id is null and unfit is null as open
        from (select *, case when rerun_id is null then ${refusalLabel(sql, parts, refusalCode(sql, parts))} end as unfit from latest j
              where text is not null and matches offset 0) judged) j
      group by task, text, case when open then key end)
    select task, ${errorPreview(sql)} as message, left(min(error ->> 'name'), 100) as name,
      case when min(error ->> 'step') = max(error ->> 'step') then min(error ->> 'step') else min(pattern) end as step,
      (min(error ->> 'step') <> max(error ->> 'step')) is true as "manySteps",
      sum(count)::int as count, (sum(open) + count(distinct key))::int as open, min(unfit) as unfit,
      min(first_at) as "firstAt", max(last_at) as "lastAt",
      (max(last))[2]::int8 as "lastJobId",
      (select count(*) from latest) = ${LATEST_FAILURES}::int or count(*) over () > ${MAX_GROUPS}::int as capped
    from (select *, ${failedStepPattern(sql)} as pattern from alike) named
    group by 1, 2, pattern order by count desc, "lastAt" desc limit ${MAX_GROUPS}::int`,
  );
  return {
    items: rows.map(({ capped: _capped, firstAt, lastAt, ...group }) => ({
      ...group,
      firstAt: firstAt.toISOString(),
      lastAt: lastAt.toISOString(),
    })),
    capped: rows[0]?.capped ?? false,
  };
}
