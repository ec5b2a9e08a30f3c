import type postgres from "postgres";
import type { Queryable } from "../../../../db/connection";
import { allOf } from "../../../../db/fragments";
import { inScope } from "../../../../db/scope";
import { limitKey } from "../../../destinations/limit-key";
import { idSchema } from "../../../model/validate";
import { searchedTarget, type UrlSight } from "../../../server/redaction/url-sight";
import { searchCondition } from "../../../server/search/search-condition";
import type { DeliveryFilter } from "../model/deliveries";

/** Whether the delivery `d` is undelivered past its deadline. */
export function isLate(sql: Queryable): postgres.Fragment {
  return sql`(d.state in ('pending', 'failed', 'missed') and d.late_at < now())`;
}

/** Whether the delivery `d` has had a send fail, and will be tried again. */
export function isRetrying(sql: Queryable): postgres.Fragment {
  return sql`(d.state = 'pending' and d.cause is not null)`;
}

/** Digits are an id if there is one such, and else a name. One that has been deleted is known by its deliveries. */
function subscriptionId(sql: Queryable, idOrName: string): postgres.Fragment {
  const id = idSchema.safeParse(idOrName).data ?? null;
  const [live, past] = [inScope(sql, "id"), inScope(sql, "subscription_id")];
  return sql`coalesce(
    (select id from signalbox.subscription where id = ${id}::bigint and ${live}),
    (select subscription_id from signalbox.delivery where subscription_id = ${id}::bigint and ${past} limit 1),
    (select id from signalbox.subscription where name = ${idOrName}::text and ${live} order by declared limit 1),
    (select max(subscription_id) from signalbox.delivery where name = ${idOrName}::text and ${past}))`;
}

/** The condition on `signalbox.delivery d` for a filter. */
export function deliveryWhere(sql: Queryable, filter: DeliveryFilter & UrlSight): postgres.Fragment {
  const { state, subscription, cause, destination, from, to, q, late, retrying, bulk, ids } = filter;
  const sentTo = sql.unsafe(searchedTarget("d.sent_to", filter));
  const rowTo = sql.unsafe(searchedTarget("d.row_to", filter));
  const values = sql`(d.row_values::jsonb - 'to')::text`;
  return allOf(sql, [
    inScope(sql, "d.subscription_id"),
    state && sql`d.state = any(${state}::text[])`,
    // Spelt out, since a prepared statement cannot tell from a parameter that the partial index fits.
    ((state && !state.includes("delivered")) || cause) && sql`d.state <> 'delivered'`,
    subscription && sql`d.subscription_id = ${subscriptionId(sql, subscription)}`,
    cause && sql`d.cause = ${cause}::text`,
    destination &&
      sql`d.subscription_id in (select id from signalbox.subscription
        where for_each is not null or ${limitKey(sql)} = lower(${destination}::text))
      and (select ${limitKey(sql, sql`d.row_to`)} from signalbox.subscription where id = d.subscription_id) = lower(${destination}::text)`,
    from && sql`d.due_at >= ${from}::timestamptz`,
    to && sql`d.due_at < ${to}::timestamptz`,
    q &&
      searchCondition(sql, q, {
        open: [sql`d.name`, sql`d.cause`, sentTo, rowTo],
        message: sql`d.error`,
        data: values,
      }),
    late !== undefined && (late ? isLate(sql) : sql`not ${isLate(sql)}`),
    retrying !== undefined && (retrying ? isRetrying(sql) : sql`not ${isRetrying(sql)}`),
    bulk && sql`d.bulk_id = ${bulk}::bigint`,
    ids && sql`d.id = any(${ids}::bigint[])`,
  ]);
}
