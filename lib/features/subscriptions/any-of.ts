import { sql, type Column, type SQL } from "drizzle-orm";

/** One parameter for all the values, where `inArray` would make one for each. */
export function anyOf(column: Column, values: readonly string[]): SQL {
  const type = column.getSQLType() === "text" ? sql`text[]` : sql`bigint[]`;
  return sql`${column} = any(${sql.param(values)}::${type})`;
}
