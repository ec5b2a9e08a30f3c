import type { Queryable } from "../../../db/connection";
import { messageOf } from "../../model/errors";
import { didYouMean } from "../../model/text/suggest";

/** For a name that PostgreSQL refuses to parse. */
export function cannotLookUp(table: string, error: unknown): string {
  return `cannot look up ${table}: ${messageOf(error)}. Name it as in SQL, such as public."Order Lines".`;
}

/** Suggests one of the application's tables, or one of `among`: a query of qualified names. */
export async function didYouMeanTable(
  sql: Queryable,
  table: string,
  among = sql`
    select format('%I.%I', schemaname, tablename) from pg_tables
    where schemaname not in ('pg_catalog', 'information_schema', 'signalbox')`,
): Promise<string> {
  const known = (await among.values()).flat().map(String);
  return didYouMean(table.includes(".") ? table : `public.${table}`, known);
}
