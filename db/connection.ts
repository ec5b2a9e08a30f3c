import postgres from "postgres";

export type Sql = postgres.Sql;
/** A pool, or a transaction on one. */
export type Queryable = postgres.Sql | postgres.TransactionSql;

export interface ConnectOptions {
  /** Shown in `pg_stat_activity` as `signalbox <name>`. */
  name: string;
  max: number;
  /** Ends a query that a silent network would leave waiting for minutes. */
  queryTimeoutMs?: number;
  /** How long a connection may take to open, and a transaction may idle. */
  patienceMs?: number;
}

// Below the shortest lease that is sensible in production, so a frozen process cannot keep rows from a rescue.
const PATIENCE_MS = 5000;
const patience = new WeakMap<object, number>();

/** For a node, whose lease may be shorter still. */
export function patienceFor(leaseMs: number): number {
  return Math.round(Math.min(PATIENCE_MS, Math.max(1500, 0.75 * leaseMs)));
}

/** A pool that opens on first use. Its connections keep no state, so a transaction pooler can carry them. */
export function connect(
  url: string,
  { name, max, queryTimeoutMs = 0, patienceMs = PATIENCE_MS }: ConnectOptions,
): Sql {
  const sql = postgres(url, {
    max,
    idle_timeout: 30,
    connect_timeout: patienceMs / 1000,
    query_timeout: queryTimeoutMs / 1000,
    cancel_timeout: 1,
    // The default grows to 20 s, which is how late work would resume after an outage.
    backoff: () => 0.25,
    onnotice: () => {},
    connection: { application_name: `signalbox ${name}` },
  });
  patience.set(sql.options, patienceMs);
  return sql;
}

/** Every transaction of the engine starts here. Inside a transaction already, it just runs `work`. */
export async function transaction<T>(
  sql: Queryable,
  work: (tx: postgres.TransactionSql) => Promise<T>,
): Promise<T> {
  if (!("begin" in sql) || "savepoint" in sql) return work(sql as postgres.TransactionSql);
  const idleMs = patience.get(sql.options) ?? PATIENCE_MS;
  const { value } = await sql.begin(async (tx) => {
    await tx`select set_config('idle_in_transaction_session_timeout', ${String(idleMs)}, true)`;
    return { value: await work(tx) };
  });
  return value;
}
