import { and, eq, getTableColumns, inArray, sql as raw } from "drizzle-orm";
import type postgres from "postgres";
import { transaction, type Sql } from "../../../db/connection";
import { driverError, isOutage } from "../../../db/faults";
import { orm } from "../../../db/orm";
import { bulkBatch, bulk as bulks } from "../../../db/schema/bulk";
import { messageOf } from "../../model/errors";
import { startLoop, type Loop } from "../../runtime/loop";
import type { CallContext } from "../call-context";
import { auditOutcome } from "./read-bulk";
import { loadTargets, type Applied, type BulkTarget } from "./target";

const POLL_MS = 1000;
const UNTIL_WOKEN_MS = 2 ** 31 - 1;
/** A batch that has failed this often in a row is no deadlock, and stops its action. */
const MAX_FAULTS = 5;

/**
 * Carries bulk actions forward, a batch at a time. A batch, its removal and its counts are one transaction under the
 * action's row lock, so any number of consoles may run this, and one may die at any moment. With `onlyWhenWoken`
 * it asks nothing of the database once no action is left, and keeps no process alive.
 */
export function startBulkRunner(
  { sql, log, features }: Pick<CallContext, "sql" | "log" | "features">,
  { onlyWhenWoken = false } = {},
): Loop {
  async function pass(): Promise<number> {
    const targets = new Map((await loadTargets(features)).map((target) => [target.name, target]));
    let id: string | undefined;
    try {
      return await transaction(sql, async (tx) => {
        const [bulk] = await orm(tx)
          .select({
            ...getTableColumns(bulks),
            waitMs: raw<number>`(extract(epoch from next_at - now()) * 1000)::float8`,
          })
          .from(bulks)
          .where(and(eq(bulks.state, "running"), inArray(bulks.target, [...targets.keys()])))
          .orderBy(bulks.nextAt)
          .limit(1)
          .for("update", { skipLocked: true });
        const target = bulk && targets.get(bulk.target);
        if (!target) return onlyWhenWoken ? UNTIL_WOKEN_MS : POLL_MS;
        if (bulk.waitMs > 0) return Math.min(bulk.waitMs, POLL_MS);
        id = bulk.id;
        await runBatch(tx, target, bulk);
        return 0;
      });
    } catch (error) {
      if (id === undefined || isOutage(error)) throw error;
      await recordFault(sql, id, messageOf(driverError(error)));
      return 0;
    }
  }
  return startLoop({ name: "run bulk actions", intervalMs: POLL_MS, log, unref: onlyWhenWoken, pass });
}

async function runBatch(
  tx: postgres.TransactionSql,
  target: BulkTarget,
  bulk: typeof bulks.$inferSelect,
): Promise<void> {
  const { id, action, actor, perSecond, startedAt } = bulk;
  const [batch = { number: 0, ids: [] }] = await orm(tx)
    .select()
    .from(bulkBatch)
    .where(eq(bulkBatch.bulkId, id))
    .orderBy(bulkBatch.number)
    .limit(1);
  // A paced action moves in steps of a quarter of a second.
  const ids = perSecond ? batch.ids.slice(0, Math.ceil(perSecond / 4)) : batch.ids;
  const rest = batch.ids.slice(ids.length);

  const options = target.options.parse(bulk.options);
  const answers = bulk.asked.length ? await target.follow?.(tx, bulk.asked, action) : undefined;
  const applied: Applied = ids.length
    ? await target.apply(tx, ids, { id, action, options, actor, startedAt })
    : { done: 0 };
  const asked = [...(answers?.unanswered ?? []), ...(applied.asked ?? [])];
  const done = applied.done - (answers?.skipped ?? 0);
  // With only answers to wait for, it looks less and less often: their node may be dead.
  const pause = ids.length
    ? tx`${perSecond ? applied.done / perSecond : 0}::float8 * interval '1 second'`
    : tx`least(interval '25 ms' + (now() - started_at) / 10, interval '1 second')`;

  await (rest.length
    ? tx`update signalbox.bulk_batch set ids = ${rest}::int8[] where bulk_id = ${id} and number = ${batch.number}`
    : tx`delete from signalbox.bulk_batch where bulk_id = ${id} and number = ${batch.number}`);
  await tx`
    update signalbox.bulk
    set done = done + ${done}, skipped = skipped + ${ids.length - done},
        work_items = work_items + ${applied.workItems ?? 0}, faults = 0, error = null,
        asked = ${asked}::int8[], next_at = now() + ${pause},
        state = case when more then 'running' else 'done' end,
        finished_at = case when not more then clock_timestamp() end
    from (select ${asked.length > 0}::boolean
                 or exists (select from signalbox.bulk_batch where bulk_id = ${id}) as more) batches
    where id = ${id}`;
  await auditOutcome(tx, id);
}

async function recordFault(sql: Sql, id: string, message: string): Promise<void> {
  await sql`
    update signalbox.bulk
    set faults = faults + 1, error = ${message}, next_at = now() + faults * interval '250 ms',
        state = case when faults + 1 < ${MAX_FAULTS} then 'running' else 'stopped' end,
        finished_at = case when faults + 1 >= ${MAX_FAULTS} then now() end
    where id = ${id} and state = 'running'`;
  await auditOutcome(sql, id);
}
