import { drizzle, type PgRemoteDatabase } from "drizzle-orm/pg-proxy";
import type { Queryable } from "./connection";

export type Orm = PgRemoteDatabase;

/**
 * Drizzle over a pool or a transaction. Drizzle's own postgres.js driver replaces the client's serializers,
 * which would take a second pool for plain SQL; this way both share one pool, and one transaction.
 */
export function orm(sql: Queryable): Orm {
  return drizzle(async (text, values, method) => {
    const query = sql.unsafe(text, values as never[]);
    return { rows: await (method === "all" ? query.values() : query) };
  });
}
