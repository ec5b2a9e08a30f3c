import { sql as raw, type SQL, type SQLWrapper } from "drizzle-orm";
import type postgres from "postgres";
import type { Queryable } from "../../../../db/connection";
import { analystOf } from "../../../../db/scope";

/** Whether the handle reaches the subscription whose id is in this column. Only an analyst's handle is limited. */
export function inScope(sql: Queryable, column: string): postgres.Fragment {
  const analyst = analystOf(sql);
  if (analyst === undefined) return sql`true`;
  return sql`${sql.unsafe(column)} in (select subscription_id from signalbox.ownership where analyst = ${analyst}::text)`;
}

/** The same for a Drizzle query, by default of the table `subscription`. */
export function subscriptionsInScope(
  sql: Queryable,
  column: SQLWrapper = raw`subscription.id`,
): SQL | undefined {
  const analyst = analystOf(sql);
  if (analyst === undefined) return undefined;
  return raw`${column} in (select subscription_id from signalbox.ownership where analyst = ${analyst}::text)`;
}
