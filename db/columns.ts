import type { SQL } from "drizzle-orm";
import {
  customType,
  index,
  pgSchema,
  timestamp,
  type IndexBuilder,
  type IndexBuilderOn,
} from "drizzle-orm/pg-core";

export const signalbox = pgSchema("signalbox");

/** An int8, which JavaScript holds as a string. */
export const int8 = customType<{ data: string }>({ dataType: () => "bigint" });
export const serial8 = customType<{ data: string; notNull: true; default: true }>({
  dataType: () => "bigserial",
});

// postgres.js writes and parses JSON itself; Drizzle's own column types would do both a second time.

/** Keeps what it is given, key order and `\u0000` included, so it holds all that comes from users. */
export const json = customType<{ data: unknown }>({ dataType: () => "json" });
export const jsonb = customType<{ data: unknown }>({ dataType: () => "jsonb" });

export const bytea = customType<{ data: Buffer }>({ dataType: () => "bytea" });

/** A transaction's number. */
export const xid8 = customType<{ data: string }>({ dataType: () => "xid8" });
export const int8multirange = customType<{ data: string }>({ dataType: () => "int8multirange" });
export const int4multirange = customType<{ data: string }>({ dataType: () => "int4multirange" });

export function instant(name: string): ReturnType<typeof timestamp<string, "date">> {
  return timestamp(name, { withTimezone: true, mode: "date" });
}

export function partialIndex(
  name: string,
  columns: Parameters<IndexBuilderOn["on"]>,
  where: SQL,
): IndexBuilder {
  return index(name)
    .on(...columns)
    .where(where);
}
