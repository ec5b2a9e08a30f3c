import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { indexedRead } from "../../../../db/indexed-read";
import { selectJobs } from "../reads/select-jobs";
import { NEXT_SEGMENT, SEGMENT_IDS } from "./segments";

/** How many ids lie between the oldest job and the newest, and how many of those the index has yet to reach. */
export async function readIndexProgress(sql: Queryable): Promise<{ ids: number; unindexed: number }> {
  const end = (tx: Queryable, order: "id" | "id desc"): Fragment =>
    tx`(select id from (${selectJobs(tx, { state: "any", order, limit: 1 })}) j)`;
  const [progress] = await indexedRead(
    sql,
    (tx) => tx<[{ ids: number; unindexed: number }]>`
    select coalesce(last - first + 1, 0)::float8 as ids,
      greatest(last + 1 - greatest(first, ${tx.unsafe(NEXT_SEGMENT)} * ${SEGMENT_IDS}::integer), 0)::float8 as unindexed
    from (select ${end(tx, "id")} as first, ${end(tx, "id desc")} as last offset 0) as ends`,
  );
  return progress;
}
