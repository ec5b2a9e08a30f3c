import { sql as raw, type AnyColumn, type SQL, type SQLWrapper } from "drizzle-orm";
import { drizzle, type PgRemoteDatabase } from "drizzle-orm/pg-proxy";
import type { Fragment } from "postgres";
import type { Queryable } from "./connection";

/**
 * Drizzle over a pool or a transaction. Drizzle's own postgres.js driver replaces the client's serializers,
 * which would take a second pool for plain SQL; this way both share one pool, and one transaction.
 * `prepare` saves a round trip, for a statement that is sent often and always with the same text.
 */
export function orm(sql: Queryable, options?: { prepare: true }): PgRemoteDatabase {
  return drizzle(async (text, values, method) => {
    const query = sql.unsafe(text, values as never[], options);
    return { rows: await (method === "all" ? query.values() : query) };
  });
}

export const NOW = raw`now()`;

export function fromNow(ms: number | null): SQL {
  return raw`now() + ${ms}::float8 * interval '1 millisecond'`;
}

/** Selects a time as a reply has it. */
export function iso(time: AnyColumn<{ data: Date; notNull: true }>): SQL<string>;
export function iso(time: AnyColumn<{ data: Date }> | SQL<Date | null>): SQL<string | null>;
export function iso(time: SQLWrapper): SQL<string | null> {
  return raw`${time}`.mapWith((value: Date) => value.toISOString());
}

/** A fragment of plain SQL, with its parameters, for use in Drizzle. Its own text must hold no `$1` or the like. */
export function fromFragment({ text, parameters }: Fragment): SQL {
  const pieces = text.split(/\$(\d+)/);
  return raw.join(pieces.map((piece, at) => (at % 2 ? raw.param(parameters[+piece - 1]) : raw.raw(piece))));
}
