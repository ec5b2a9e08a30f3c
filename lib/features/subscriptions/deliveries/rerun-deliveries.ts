import { eq } from "drizzle-orm";
import { transaction, type Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { delivery as d, subscription as s } from "../../../../db/schema/subscriptions";
import type { DeliveryState } from "../../../model/delivery-states";
import { SignalboxError } from "../../../model/errors";
import { isOrphan } from "../for-each/row-sql";
import { OF_ENGINE, OF_TASK } from "../model/causes";
import type { StartedDelivery } from "../model/deliveries";
import { BAD_ROW } from "../model/for-each";
import { deleteReports } from "../reports/store-report";
import { restartDeliveries } from "./start-deliveries";

export interface RerunOptions {
  /** Runs the task again and sends the new report to everyone, in place of the stored one to those who lack it. */
  render?: boolean;
  /** The bulk action that asks. It leaves alone what someone else has rerun since it started. */
  bulk?: { id: string; startedAt: Date };
}

export function noSuchDelivery(id: string): SignalboxError {
  return new SignalboxError("not_found", `There is no delivery ${id}. It may have expired.`);
}

export const RERUNNABLE_STATES: readonly DeliveryState[] = ["failed", "missed", "skipped"];

const NOT_BY_ITS_ROW = [...OF_TASK, ...OF_ENGINE, "cancelled"];

/**
 * Reruns those of these deliveries that have ended undelivered and whose subscription still exists. Each keeps
 * its record, due time and message id. Of two callers at once, one finds the delivery pending and leaves it.
 */
export function rerunDeliveries(
  sql: Queryable,
  ids: readonly string[],
  { render = false, bulk }: RerunOptions = {},
): Promise<StartedDelivery[]> {
  return transaction(sql, async (tx) => {
    const reopened = await tx<{ id: string }[]>`
      with chosen as (
        select d.id from signalbox.delivery d join signalbox.subscription s on s.id = d.subscription_id
        where d.id = any(${ids}::bigint[]) and d.state = any(${RERUNNABLE_STATES}::text[])
          and not ${isOrphan(tx)} and (d.rerun_at >= ${bulk?.startedAt ?? null}::timestamptz) is not true
        order by d.id for update of d for key share of s
      )
      update signalbox.delivery d
      set state = 'pending', cause = null, error = null, finished_at = null, in_turn = false, refused = null,
          -- A row that its address may have failed is looked up again, in case that has been corrected.
          listing = row_values is not null and state = 'failed' and cause <> all (${NOT_BY_ITS_ROW}::text[]),
          row_source = case when cause is distinct from ${BAD_ROW}::text then row_source end,
          accepted = case when not ${render}::boolean then accepted end,
          resume_until = null, dismissed = false, reruns = reruns + 1, rerun_at = clock_timestamp(), bulk_id = ${bulk?.id ?? null}::bigint
      where d.id = any(array(select id from chosen))
      returning d.id`;
    if (reopened.length === 0) return [];

    const reopenedIds = reopened.map(({ id }) => id);
    if (render) await deleteReports(tx, reopenedIds);
    return restartDeliveries(tx, reopenedIds);
  });
}

/** Reruns one delivery, or says why it cannot. */
export async function rerunDelivery(
  sql: Queryable,
  id: string,
  options?: RerunOptions,
): Promise<StartedDelivery> {
  const [started] = await rerunDeliveries(sql, [id], options);
  if (started) return started;
  const [found] = await orm(sql)
    .select({ state: d.state, subscriptionId: s.id, row: d.rowValues, forEach: s.forEach })
    .from(d)
    .leftJoin(s, eq(s.id, d.subscriptionId))
    .where(eq(d.id, id));
  if (!found) throw noSuchDelivery(id);
  const reason =
    found.state === "delivered"
      ? "has been delivered already"
      : found.subscriptionId === null
        ? "has nowhere to go, since its subscription has been deleted"
        : found.state !== "pending" && found.row && !found.forEach
          ? "is a row of a list, and its subscription has no forEach any more"
          : "is already under way";
  throw new SignalboxError("conflict", `Delivery ${id} ${reason}.`);
}
