import { count, eq } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { delivery } from "../../../../db/schema/subscriptions";
import type { Count } from "../../../model/api/common";
import { isoTimes } from "../../../model/api/iso-times";
import { DELIVERY_STATES, type DeliveryState } from "../../../model/delivery-states";
import { getBulk } from "../../../server/bulk/read-bulk";
import { countRows } from "../count-rows";
import type { CauseGroup, DeliveryFilter, DeliverySummary, RerunOutcomes } from "../model/deliveries";
import { deliveryWhere } from "./delivery-filter";

const COUNT_CAP = 25_000;
const MAX_GROUPS = 50;

type Time = "firstDueAt" | "lastDueAt";

async function groupByCause(sql: Queryable, filter: DeliveryFilter): Promise<CauseGroup[]> {
  const groups = await sql<(Omit<CauseGroup, Time> & Record<Time, Date>)[]>`
    select state, cause, count(*)::integer, count(distinct subscription_id)::integer as subscriptions,
           not exists (select from signalbox.subscription where id = any (array_agg(distinct latest.subscription_id)))
             as "subscriptionsDeleted",
           min(due_at) as "firstDueAt", max(due_at) as "lastDueAt",
           (select error from signalbox.delivery where id = max(latest.id)) as error
    from (
      select id, state, cause, subscription_id, due_at from signalbox.delivery d
      where ${deliveryWhere(sql, filter)} and state <> 'delivered' and cause is not null
      order by due_at desc limit ${COUNT_CAP}::integer) latest
    group by state, cause
    order by state in ('failed', 'missed') desc, count(*) desc, cause limit ${MAX_GROUPS}::integer`;
  return groups.map(isoTimes);
}

export async function summariseDeliveries(sql: Queryable, filter: DeliveryFilter): Promise<DeliverySummary> {
  function countWith(only: DeliveryFilter): Promise<Count> {
    const where = deliveryWhere(sql, { ...filter, state: undefined, late: undefined, ...only });
    return countRows(sql, sql`select from signalbox.delivery d where ${where}`, COUNT_CAP);
  }
  const states = {} as DeliverySummary["states"];
  // One after another, so that a page's refresh takes one of the console's few connections.
  for (const state of DELIVERY_STATES) states[state] = await countWith({ state: [state] });
  const late = await countWith({ late: true });
  const retrying = await countWith({ state: ["pending"], retrying: true });
  const causes = await groupByCause(sql, filter);
  const capped = causes.reduce((sum, { count }) => sum + count, 0) >= COUNT_CAP;
  return { states, late, retrying, causes, capped };
}

export async function readRerunOutcomes(sql: Queryable, bulkId: string): Promise<RerunOutcomes> {
  const { target, action, done } = await getBulk(sql, bulkId);
  const counts = await orm(sql)
    .select({ state: delivery.state, count: count() })
    .from(delivery)
    .where(eq(delivery.bulkId, bulkId))
    .groupBy(delivery.state);
  const countOf = (state: DeliveryState): number => counts.find((each) => each.state === state)?.count ?? 0;
  const [arrived, pending] = [countOf("delivered"), countOf("pending")];
  // One that a later rerun has taken over no longer bears this id, and had failed again to be taken.
  const reran = target === "deliveries" && action === "rerun" ? done : 0;
  // A rerun of a list makes more deliveries than it took.
  const undelivered = countOf("failed") + countOf("missed") + countOf("skipped");
  return { arrived, pending, failedAgain: Math.max(undelivered, reran - arrived - pending) };
}
