import { SignalboxError } from "../../../model/errors";
import type { CallerTransaction } from "../../../model/jobs/task";

type Rows = Record<string, unknown>[];

async function send(tx: CallerTransaction, text: string, values: string[]): Promise<unknown> {
  const params = values as never[];
  if (Object(tx) !== tx)
    throw new SignalboxError("invalid", "tx: expected a transaction or a query function");
  // A postgres.js transaction is a function too, so it is looked for first.
  if ("unsafe" in tx) return (tx.unsafe as (...args: unknown[]) => unknown)(text, params, { prepare: true });
  if (typeof tx === "function") return tx(text, params);
  // Drizzle's has a `query` too, which is no function.
  if ("query" in tx && typeof tx.query === "function") return tx.query(text, params);
  if ("execute" in tx) {
    const { sql } = await import("drizzle-orm/sql/sql");
    const parts = text
      .split(/\$(\d+)/)
      .map((part, i) => (i % 2 ? sql.param(values[Number(part) - 1]) : sql.raw(part)));
    return tx.execute(sql.join(parts) as never);
  }
  throw new SignalboxError(
    "invalid",
    "tx: expected a postgres.js, Drizzle or node-postgres transaction, or a query function",
  );
}

/** Runs a statement with text parameters through whichever driver the caller uses, and returns its rows. */
export async function queryThrough(tx: CallerTransaction, text: string, values: string[]): Promise<Rows> {
  const reply = await send(tx, text, values);
  const rows: unknown = Array.isArray(reply) ? reply : (reply as { rows?: unknown } | undefined)?.rows;
  if (!Array.isArray(rows)) {
    throw new SignalboxError(
      "invalid",
      "tx: the query function must return the rows, or an object with `rows`",
    );
  }
  return rows as Rows;
}
