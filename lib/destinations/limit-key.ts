import type postgres from "postgres";
import type { Queryable } from "../../db/connection";
import { DESTINATIONS } from "./model";

/**
 * What sends are limited, filtered and grouped in findings by, for a row of `subscription`. It is worked out at each use and not
 * stored, so it holds for a row that another release has written. `rowTo` is a delivery's own target, which may be null.
 */
export function limitKey(sql: Queryable, rowTo = sql`null`): postgres.Fragment {
  const patterns = Object.fromEntries(
    DESTINATIONS.map((each) => [each.schema.shape.type.value, each.limitKey]),
  );
  const pattern = sql`${JSON.stringify(patterns)}::text::jsonb ->> (destination ->> 'type')`;
  return sql`coalesce(left(lower(substring(coalesce(${rowTo}, target) from ${pattern})), 200), destination ->> 'type')`;
}

/** The concurrency key of the send of a delivery, given its id. */
export function sendKey(sql: Queryable, deliveryId: postgres.Fragment): postgres.Fragment {
  return sql`coalesce((
    select ${limitKey(sql, sql`sent.row_to`)} from signalbox.delivery sent join signalbox.subscription on subscription.id = sent.subscription_id
    where sent.id = ${deliveryId}), '(none)')`;
}
