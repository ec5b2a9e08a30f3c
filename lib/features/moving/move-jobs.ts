import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import { importJobs, newJobId, selectJobs } from "../../engine/store";
import { LIMITS } from "../../model/limits";
import type { Source } from "./source";

/** A statement holds its jobs in one array, so it takes about this much of them. */
const BATCH_BYTES = 16 * 2 ** 20;
const BYTES_BESIDE_PAYLOAD = 1024;

/** As the value of a tag. Two long texts stay apart. */
function tagValue(tx: Queryable, text: Fragment): Fragment {
  return tx`case when length(${text}) > ${LIMITS.nameLength}::integer then left(${text}, 160) || md5(${text}) else ${text} end`;
}

/** Makes the table `moving_job`, of the jobs as they will be here, less their payloads. */
async function numberJobs(tx: Queryable, source: Source): Promise<void> {
  await tx`
    create temporary table moving_job on commit drop as
    with numbered as materialized (
      select ${newJobId(tx)} as id, * from (
        select position, ref, key, key_fate, run_at, retries, own_retries, chained, octet_length(payload::text) as bytes,
          ${tagValue(tx, tx`series`)} as series
        from moving join moving_choice using (position) order by position) in_order
    ), earlier as (
      -- What an earlier import has left of each series, and is due no later than this one's first job.
      select first.series, max(j.id) as id
      from (select series, min(run_at) as run_at from numbered where chained group by series) first
      join (${selectJobs(tx, { state: "live", where: tx`j.tags ? ${source.name}::text` })}) j
        on j.tags ->> 'series' = first.series and j.run_at <= greatest(first.run_at, now())
      group by first.series)
    select n.id, position, case when key_fate = 'kept' then key end as key,
      case when own_retries or chained then retries end as retries,
      case when chained then lag(n.id, 1, earlier.id) over (partition by series order by n.id) end as behind,
      jsonb_strip_nulls(jsonb_build_object(${source.name}::text, ref, 'series', series,
        ${source.keyName}::text, case when key_fate <> 'kept' then ${tagValue(tx, tx`key`)} end)) as tags,
      floor(sum(bytes + ${BYTES_BESIDE_PAYLOAD}::integer) over (order by n.id) / ${BATCH_BYTES}::integer)::integer as batch
    from numbered n left join earlier using (series)`;
  await tx.unsafe(
    "create index on moving_job (batch); create index on moving (position); analyze moving_job",
  );
}

/** Carries out the transaction's plan, which has locked its jobs. */
export async function moveJobs(tx: Queryable, source: Source): Promise<void> {
  await numberJobs(tx, source);
  const batches = await tx<{ batch: number; count: number }[]>`
    select batch, count(*)::integer from moving_job group by batch order by batch`;
  for (const { batch } of batches) {
    await importJobs(
      tx,
      tx`
      select j.id, m.task, m.payload, m.priority, m.run_at, j.key, j.behind, j.tags, j.retries
      from moving_job j, lateral (select * from moving where position = j.position offset 0) m where j.batch = ${batch}::integer`,
    );
  }
  const added = batches.reduce((sum, { count }) => sum + count, 0);
  const removed = await source.remove(tx, tx`select task, ref from moving where stays is null`);
  // A trigger or a rule on the old table could keep a job there, to run twice.
  if (removed !== added)
    throw new Error(`${source.name} gave up ${removed} of ${added} jobs, so none was moved`);
}
