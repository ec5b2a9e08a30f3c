import type postgres from "postgres";
import { beginWith } from "./session/local-settings";
import { readAddress } from "./session/address";
import { openPool, sessionOf } from "./session/open-pool";
import type { Runs } from "./session/settings";

export type Sql = postgres.Sql;
/** A pool, or a transaction on one. */
export type Queryable = postgres.Sql | postgres.TransactionSql;

export interface ConnectOptions {
  /** Shown in `pg_stat_activity` as `signalbox <name>`. */
  name: string;
  max: number;
  /** The engine's SQL, unless this says otherwise. */
  runs?: Runs;
  /** Shown in place of `signalbox <name>`. */
  applicationName?: string;
  /** Ends a query that a silent network would leave waiting for minutes. */
  queryTimeoutMs?: number;
  /** How long a connection may take to open, and a transaction may idle. */
  patienceMs?: number;
  /** Called when a connection has closed, with the fault that its queries were given. */
  onClose?(fault: unknown): void;
}

// Below the shortest lease that is sensible in production, so a frozen process cannot keep rows from a rescue.
const PATIENCE_MS = 5000;
const patience = new WeakMap<object, number>();

/** For a node, whose lease may be shorter still. */
export function patienceFor(leaseMs: number): number {
  return Math.round(Math.min(PATIENCE_MS, Math.max(1500, 0.75 * leaseMs)));
}

/** A pool that opens on first use. */
export function connect(url: string, options: ConnectOptions): Sql {
  const { name, max, runs = "engine", queryTimeoutMs = 0, patienceMs } = options;
  const sql = openPool(url, runs, options.applicationName ?? `signalbox ${name}`, {
    max,
    idle_timeout: 30,
    connect_timeout: patienceMs ? patienceMs / 1000 : (readAddress(url).connectSeconds ?? PATIENCE_MS / 1000),
    query_timeout: queryTimeoutMs / 1000,
    cancel_timeout: 1,
    onclose: (_id: number, fault: unknown) => options.onClose?.(fault),
  });
  if (patienceMs) patience.set(sql.options, patienceMs);
  return sql;
}

/**
 * Every transaction of the engine starts here, at `read committed` also on `ctx.sql`. Inside a transaction already, it
 * just runs `work`.
 */
export async function transaction<T>(
  sql: Queryable,
  work: (tx: postgres.TransactionSql) => Promise<T>,
): Promise<T> {
  if (!("begin" in sql) || "savepoint" in sql) return work(sql as postgres.TransactionSql);
  const idleMs = patience.get(sql.options) ?? PATIENCE_MS;
  const { value } = await sql.begin("isolation level read committed", async (tx) => {
    await tx`select set_config('idle_in_transaction_session_timeout', ${String(idleMs)}, true)`;
    return { value: await work(tx) };
  });
  return value;
}

/** Whether this is a pool of the application's SQL, in a database whose default is not `read committed`. */
export function hasOwnLevel(sql: unknown): boolean {
  const session = typeof sql === "function" ? sessionOf(sql) : undefined;
  if (session?.runs !== "application") return false;
  return "default_transaction_isolation" in { ...session.address.found, ...session.address.settings };
}

/**
 * For a lone statement of ours that may run on `ctx.sql`. At a stricter default level it would fail when it meets
 * another of its kind, so there it gets a transaction. Anything but such a pool is used as it is.
 */
export function atReadCommitted<Handle, T>(
  sql: Handle,
  work: (sql: Handle | postgres.TransactionSql) => Promise<T>,
): Promise<T> {
  return hasOwnLevel(sql) ? transaction(sql as Sql, work) : work(sql);
}

/** A transaction on the engine's pool that writes the application's tables, at the database's level and timeouts. */
export async function applicationTransaction<T>(
  sql: Sql,
  work: (tx: postgres.TransactionSql) => Promise<T>,
): Promise<T> {
  const { found, settings } = sessionOf(sql)?.address ?? {};
  const own = Object.entries({ ...found, ...settings }).filter(([name]) =>
    /^(default_transaction_isolation|statement_timeout|lock_timeout|standard_conforming_strings)$/.test(name),
  );
  const idle = { idle_in_transaction_session_timeout: String(PATIENCE_MS) };
  const begun = beginWith(sql, { ...Object.fromEntries(own), ...idle }, "", async (tx) => ({
    value: await work(tx),
  }));
  return (await begun).value;
}
