import { sql as raw, type SQL, type SQLWrapper } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { analystOf } from "../../../../db/scope";

/** `inScope` for a Drizzle query, by default of the table `subscription`. */
export function subscriptionsInScope(
  sql: Queryable,
  column: SQLWrapper = raw`subscription.id`,
): SQL | undefined {
  const analyst = analystOf(sql);
  if (analyst === undefined) return undefined;
  return raw`${column} in (select subscription_id from signalbox.ownership where analyst = ${analyst}::text)`;
}
