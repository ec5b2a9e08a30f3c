import type { Queryable } from "../../../../db/connection";
import { allOf } from "../../../../db/fragments";
import type { ListFilter } from "../reads/lists/list-filter";
import { selectJobs } from "../reads/select-jobs";
import { NEXT_SEGMENT, SEGMENT_IDS } from "./segments";

/** Up to these many jobs are read in one statement, by the time that there is. A large job counts as several. */
const [FEWEST_IDS, IDS_PER_MS, MOST_IDS] = [2000, 100, 100_000];
const LARGE_JOB = 50;
/** A search goes on for this many times as long as its look at the index took, or the next would only repeat that. */
const READS_PER_LOOK = 3;

/**
 * The same filter, narrowed to the jobs that the search index cannot rule out: those in segments that hold all that is
 * sought, and those that it does not cover yet. Run it in an `indexedRead`. It returns the time for reading them too.
 */
export async function narrowSearch(
  tx: Queryable,
  { sought, ...filter }: ListFilter,
  budgetMs = 0,
): Promise<{ filter: ListFilter; budgetMs: number }> {
  if (!sought || filter.ids) return { filter, budgetMs };
  const startedAt = performance.now();
  const { words, tags, orId } = sought;
  const hasTags = allOf(
    tx,
    tags.map((tag) => tx`strpos(tags collate "C", ${`\n${tag}\n`}::text) > 0`),
  );
  const hasWords = allOf(
    tx,
    words.map((word) => tx`strpos(words collate "C", ${word}::text) > 0`),
  );
  const size = tx`${SEGMENT_IDS}::int8`;
  const newest = selectJobs(tx, { state: "any", order: "id desc", limit: 1 });
  const [{ idRanges, ids }] = await tx<[{ idRanges: string; ids: number }]>`
    with indexed as materialized (
      select * from (select segment, unread, ${hasWords} as has_words from signalbox.job_words where ${hasTags} offset 0) as each
      where has_words or unread <> '{}'
    ), wanted as (
      select range_agg(ids) as ranges from (
        select int8range(segment * ${size}, (segment + 1) * ${size}) from (
          select segment from indexed where has_words
          union all
          select segment from signalbox.stale_words where not shrunk) as segments
        union all
        select int8range(id, id + 1) from (
          select unnest(unread) from indexed where not has_words union all select ${orId ?? null}::int8) as single (id) where id < 9e18
        union all
        select int8range(least(${tx.unsafe(NEXT_SEGMENT)} * ${size}, id + 1), id + 1) from (${newest}) j) as parts (ids))
    select coalesce(ranges, '{}')::text as "idRanges",
      (select coalesce(sum(upper(ids) - lower(ids)), 0)::float8 from unnest(ranges) as ids)
        + (select coalesce(sum(cardinality(unread)), 0) from indexed where not has_words) * ${LARGE_JOB}::float8 as ids
    from wanted`;
  budgetMs = Math.max(budgetMs, READS_PER_LOOK * (performance.now() - startedAt));
  if (ids <= Math.min(MOST_IDS, Math.max(FEWEST_IDS, budgetMs * IDS_PER_MS)))
    return { filter: { ...filter, idRanges }, budgetMs };
  // The others are then passed over without a look at their text.
  const where = tx`case when id <@ ${idRanges}::text::int8multirange then ${filter.where ?? tx`true`} else false end`;
  return { filter: { ...filter, where }, budgetMs };
}
