import { count, eq } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { delivery } from "../../../../db/schema/subscriptions";
import type { Count } from "../../../model/api/common";
import { DELIVERY_STATES } from "../../../model/delivery-states";
import { getBulk } from "../../../server/bulk/read-bulk";
import type { CauseGroup, DeliveryFilter, DeliverySummary, RerunOutcomes } from "../model/deliveries";
import { deliveryWhere } from "./delivery-filter";

const COUNT_CAP = 25_000;
const MAX_GROUPS = 50;

async function countDeliveries(sql: Queryable, filter: DeliveryFilter): Promise<Count> {
  const [{ count }] = await sql<[{ count: number }]>`
    select count(*)::integer from (
      select from signalbox.delivery d where ${deliveryWhere(sql, filter)} limit ${COUNT_CAP + 1}::integer) matched`;
  return { count: Math.min(count, COUNT_CAP), capped: count > COUNT_CAP };
}

async function groupByCause(sql: Queryable, filter: DeliveryFilter): Promise<CauseGroup[]> {
  const groups = await sql<(Omit<CauseGroup, "firstDueAt" | "lastDueAt"> & { first: Date; last: Date })[]>`
    select state, cause, count(*)::integer, count(distinct subscription_id)::integer as subscriptions,
           not exists (select from signalbox.subscription where id = any (array_agg(distinct latest.subscription_id)))
             as "subscriptionsDeleted",
           min(due_at) as first, max(due_at) as last,
           (select error from signalbox.delivery where id = max(latest.id)) as error
    from (
      select id, state, cause, subscription_id, due_at from signalbox.delivery d
      where ${deliveryWhere(sql, filter)} and state <> 'delivered' and cause is not null
      order by due_at desc limit ${COUNT_CAP}::integer) latest
    group by state, cause
    order by state in ('failed', 'missed') desc, count(*) desc, cause limit ${MAX_GROUPS}::integer`;
  return groups.map(({ first, last, ...group }) => ({
    ...group,
    firstDueAt: first.toISOString(),
    lastDueAt: last.toISOString(),
  }));
}

export async function summariseDeliveries(sql: Queryable, filter: DeliveryFilter): Promise<DeliverySummary> {
  const anyState = { ...filter, state: undefined, late: undefined };
  const states = {} as DeliverySummary["states"];
  // One after another, so that a page's refresh takes one of the console's few connections.
  for (const state of DELIVERY_STATES)
    states[state] = await countDeliveries(sql, { ...anyState, state: [state] });
  const late = await countDeliveries(sql, { ...anyState, late: true });
  const retrying = await countDeliveries(sql, { ...anyState, state: ["pending"], retrying: true });
  const causes = await groupByCause(sql, filter);
  return {
    states,
    late,
    retrying,
    causes,
    capped: causes.reduce((sum, { count }) => sum + count, 0) >= COUNT_CAP,
  };
}

export async function readRerunOutcomes(sql: Queryable, bulkId: string): Promise<RerunOutcomes> {
  const { target, action, done } = await getBulk(sql, bulkId);
  const counts = await orm(sql)
    .select({ state: delivery.state, count: count() })
    .from(delivery)
    .where(eq(delivery.bulkId, bulkId))
    .groupBy(delivery.state);
  const { delivered: arrived = 0, pending = 0 } = Object.fromEntries(
    counts.map((each) => [each.state, each.count]),
  );
  // One that a later rerun has taken over no longer bears this id, and had failed again to be taken.
  return {
    arrived,
    pending,
    failedAgain: target === "deliveries" && action === "rerun" ? Math.max(0, done - arrived - pending) : 0,
  };
}
