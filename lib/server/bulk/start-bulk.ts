import type postgres from "postgres";
import { transaction, type Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { bulk as bulks } from "../../../db/schema/bulk";
import { analystOf } from "../../../db/scope";
import { confirmedIn, sizeOf } from "../plans/id-set";
import type { Call } from "../route";
import type { Bulk } from "./model/api";
import { matching, whileMatching, type BulkRows, type OwnRequest } from "./plan-bulk";
import { auditOutcome, getBulk } from "./read-bulk";
import { loadTargets } from "./target";

const BATCH_SIZE = 500;

/** Stores the ids that match now and were confirmed, in batches for the runner. Any other row is left alone. */
export async function startBulk(
  { sql, features, actor, audit }: Pick<Call, "features" | "actor" | "audit"> & { sql: Queryable },
  { ids, ...request }: OwnRequest,
  confirmed?: BulkRows,
): Promise<Bulk> {
  const targets = await loadTargets(features);
  return transaction(sql, async (tx) => {
    const matched = matching(tx, targets, { ...request, ids });
    const { target, action, filter, options = {}, perSecond } = request;
    const [added] = await orm(tx)
      .insert(bulks)
      .values({ target, action, filter, options, perSecond, actor, analyst: analystOf(tx) })
      .returning();
    const id = added?.id ?? "";
    await whileMatching(
      tx,
      { ...request, ids },
      () => tx`
      with matched as materialized (
        select id, unfit is null as fits, ${confirmedIn(tx, confirmed?.rows)} as planned,
          not parent or ${confirmedIn(tx, confirmed?.parents)} as as_previewed
        from (${matched}) found),
      chosen as materialized (select id from matched where fits and planned and as_previewed),
      batches as (
        insert into signalbox.bulk_batch (bulk_id, number, ids)
        select ${id}::int8, number, array_agg(id order by id)
        from (select id, (row_number() over (order by id) - 1) / ${BATCH_SIZE}::int as number from chosen) numbered
        group by number)
      update signalbox.bulk
      set total = counted.total, skipped = counted.total - fitting, later = counted.later,
          state = case when fitting = 0 then 'done' else 'running' end,
          finished_at = case when fitting = 0 then now() end
      from (select coalesce(${confirmed ? sizeOf(confirmed.rows) : null}::int8, count(*)) as total,
              (select count(*) from chosen) as fitting, count(*) filter (where fits and not planned) as later
            from matched) counted
      where id = ${id}`,
    );
    const bulk = await getBulk(tx, id);
    await audit(tx, { action: `bulk.${action}`, target: id, detail: { ...request, total: bulk.total } });
    await auditOutcome(tx, id);
    return bulk;
  });
}

/** Waits for the batch under way, so the figures in the reply are final. False if it had already ended. */
export async function stopBulk(tx: postgres.TransactionSql, id: string): Promise<boolean> {
  const { count } = await tx`
    update signalbox.bulk set state = 'stopped', finished_at = now() where id = ${id} and state = 'running'`;
  await tx`delete from signalbox.bulk_batch where bulk_id = ${id}`;
  return count > 0;
}
