import { SignalboxError } from "../../../model/errors";
import type { BulkTarget } from "../../../server/bulk/target";
import { isOrphan } from "../for-each/row-sql";
import {
  bulkRerunOptionsSchema,
  deliveryFilterSchema,
  type BulkRerunOptions,
  type DeliveryFilter,
} from "../model/deliveries";
import { deliveryWhere } from "./delivery-filter";
import { rerunDeliveries } from "./rerun-deliveries";
import { fitting, giveUp, retryNow } from "./steer-retries";

export const bulkTarget = (): BulkTarget<DeliveryFilter, BulkRerunOptions> => ({
  name: "deliveries",
  actions: ["rerun", "retry", "give-up"],
  analysts: true,
  filter: deliveryFilterSchema,
  options: bulkRerunOptionsSchema,

  matching(sql, { action, filter, options }) {
    if (action === "retry" || action === "give-up") {
      if (options.render || options.latestOnly)
        throw new SignalboxError("invalid", `options: ${action} takes none. They are for a rerun`);
      return sql`
        select d.id, false as parent,
          case when not ${fitting(sql, action)} then 'Not waiting for a retry' end as unfit
        from signalbox.delivery d where ${deliveryWhere(sql, filter)}`;
    }
    // A skip was what the subscription asked for, so it is rerun only when named.
    const skipsToo = filter.ids || filter.state?.includes("skipped") || filter.cause === "overlap";
    const rerunnable = sql`
      (d.state = any(${["failed", "missed", ...(skipsToo ? ["skipped"] : [])]}::text[]) and s.id is not null
        and not ${isOrphan(sql)})`;
    // Once a subscription's latest failure has been rerun, a second press must not take the one before it.
    const fits = options.latestOnly
      ? sql`case when ${rerunnable}
              and d.due_at = max(d.due_at) filter (where ${rerunnable}) over (partition by d.subscription_id)
            then not exists (
              select from signalbox.delivery later
              where later.subscription_id = d.subscription_id and later.due_at > d.due_at
                and later.rerun_at > d.finished_at and later.state in ('pending', 'delivered')
                and later.due_at < ${filter.to?.toISOString() ?? "infinity"}::text::timestamptz and ${!filter.ids}::boolean)
            else false end`
      : rerunnable;
    return sql`
      select d.id, false as parent, case
        when ${fits} then null
        when d.state = 'delivered' then 'Delivered already'
        when d.state = 'pending' then 'Under way'
        when s.id is null then 'Subscription deleted'
        when ${isOrphan(sql)} then 'A row of a list that has been removed'
        when not ${rerunnable} then 'Skipped by the subscription, and rerun only if ticked'
        else 'Not the latest failure' end as unfit
      from signalbox.delivery d left join signalbox.subscription s on s.id = d.subscription_id
      where ${deliveryWhere(sql, filter)}`;
  },

  async apply(tx, ids, { id, action, actor, startedAt, options }) {
    if (action === "retry") return { done: (await retryNow(tx, ids)).length };
    if (action === "give-up") return { done: (await giveUp(tx, ids, actor)).length };
    const started = await rerunDeliveries(tx, ids, { render: options.render, bulk: { id, startedAt } });
    return { done: started.length };
  },
});
