import type postgres from "postgres";
import { quoteName, quoteText } from "../sql-text";
import type { Settings } from "./address";

type Sql = postgres.Sql;

/** What postgres.js keeps in a query, and its types leave out. */
interface Query extends Promise<unknown[]> {
  strings: string[];
  text: string;
  options: { simple?: boolean };
  handler: (query: Query) => void;
  isRaw: unknown;
  ownParsers: unknown;
  cursorFn: unknown;
  forEachFn: unknown;
  streaming: unknown;
  onlyDescribe: unknown;
  cancelled: unknown;
  resolve(rows: unknown): void;
  reject(error: unknown): void;
  cancel(): unknown;
}

export interface LocalSettings {
  /** Asked for each statement. */
  current(): Settings;
  /** A `select` that goes with each statement and transaction, and fails it on the wrong server. */
  guard?: string;
  onFault(error: unknown): void;
  /** Wraps the making of a batch, whose queries are no calls of the pool's user. */
  internally?<T>(work: () => T): T;
}

const ISOLATION = "default_transaction_isolation";
// Others, such as a vacuum, may not run inside a transaction, or may begin one.
const READS_OR_WRITES =
  /^(\s|\(|--.*\n|\/\*[^]*?\*\/)*(select|insert|update|delete|merge|with|values|table)\b/i;

const added = new WeakSet<object>();

/** Whether this query was sent beside those of the pool's user, who knows nothing of it. */
export const isAdded = (query: object): boolean => added.has(query);

function add(sql: Pick<Sql, "unsafe">, text: string): postgres.PendingQuery<postgres.Row[]> {
  const query = sql.unsafe<postgres.Row[]>(text);
  added.add(query);
  return query;
}

/** As a `set`, which unlike a `select` leaves the transaction free to choose its isolation level. */
function setLocal([name, value]: [string, string]): string {
  const schemas = (): string[] =>
    (value.match(/"(?:""|[^"])*"|[^\s,]+/g) ?? [""]).map((each) =>
      each.startsWith('"') ? each.slice(1, -1).replaceAll('""', '"') : each.toLowerCase(),
    );
  return `set local ${quoteName(name)} = ${(name === "search_path" ? schemas() : [value]).map(quoteText).join()}`;
}

/** The statements that open a transaction which has no `begin`. They travel with what follows them. */
function opening(
  sql: Sql,
  { [ISOLATION]: level, ...others }: Settings,
): postgres.PendingQuery<postgres.Row[]>[] {
  const calls = Object.entries(others).map(
    ([name, value]) => `set_config(${quoteText(name)}, ${quoteText(value)}, true)`,
  );
  // This `set` is of the present transaction alone. With `local`, the server would log a warning each time.
  const texts = [
    level && `set transaction_isolation = ${quoteText(level)}`,
    calls.length > 0 && `select ${calls.join()}`,
  ];
  return texts.flatMap((text) => (text ? [add(sql, text)] : []));
}

function fitsBatch(query: Query): boolean {
  if (query.cursorFn || query.forEachFn || query.streaming || query.onlyDescribe || query.cancelled)
    return false;
  try {
    return READS_OR_WRITES.test(query.text) && !(query.options.simple && /;\s*\S/.test(query.text));
  } catch {
    // It cannot be built, which the driver will report.
    return false;
  }
}

/** A transaction with these settings from its start. */
export function beginWith<T>(
  sql: Sql,
  { [ISOLATION]: level, ...others }: Settings,
  mode: string,
  work: (tx: postgres.TransactionSql) => T,
  guard?: string,
): ReturnType<typeof sql.begin<T>> {
  // The chain keeps the server connection and the mode, and drops the guard's snapshot, which would fix the level.
  const text = [...(guard ? [guard, "commit and chain"] : []), ...Object.entries(others).map(setLocal)].join(
    ";",
  );
  return sql.begin(level && !/isolation/i.test(mode) ? `isolation level ${level} ${mode}` : mode, (tx) => {
    // It is sent ahead of the work, and its fault would fail the transaction.
    if (text) add(tx, text).catch(() => {});
    return work(tx);
  });
}

/**
 * A view of `sql` on which each transaction, and each statement outside one, has the settings. Behind a transaction
 * pooler a session's own would miss our next statement, and meet the application's.
 */
export function withLocalSettings(sql: Sql, local: LocalSettings): Sql {
  const { guard, internally = (work) => work() } = local;
  const isNeeded = (): boolean => guard !== undefined || Object.keys(local.current()).length > 0;

  function batch(parts: unknown[]): Query {
    const first = opening(sql, local.current());
    // The guard goes last, so that a batch can still begin by choosing its level.
    const query = sql.batch([
      ...first,
      ...parts,
      ...(guard ? [add(sql, guard)] : []),
    ] as never) as unknown as Query;
    const [resolve, reject] = [query.resolve.bind(query), query.reject.bind(query)];
    query.resolve = (results: unknown[]): void =>
      resolve(results.slice(first.length, first.length + parts.length));
    query.reject = (error): void => (local.onFault(error), reject(error));
    return query;
  }

  /** Only when a query is sent is it known to be no fragment or cursor. A twin of it then goes in a batch. */
  function statement(make: () => unknown): unknown {
    const query = make() as Query;
    const send = query.handler;
    if (!send || !isNeeded()) return query;
    query.handler = Object.assign((): void => {
      if (!fitsBatch(query)) return send(query);
      const { isRaw, ownParsers } = query;
      const sent = internally(() => batch([Object.assign(make() as Query, { isRaw, ownParsers })]));
      query.cancel = (): unknown => sent.cancel();
      sent.then(
        ([rows]) => query.resolve(rows),
        (error: unknown) => query.reject(error),
      );
    }, send);
    return query;
  }

  const own: Record<PropertyKey, unknown> = {
    unsafe: (...values: Parameters<Sql["unsafe"]>) => statement(() => sql.unsafe(...values)),
    batch: (parts: never) => (isNeeded() ? batch(parts) : sql.batch(parts)),
    begin(...values: unknown[]) {
      const work = values.pop() as (tx: postgres.TransactionSql) => unknown;
      const begun = beginWith(sql, local.current(), String(values[0] ?? ""), work, guard);
      begun.catch(local.onFault);
      return begun;
    },
    async reserve() {
      // Whoever reserves a connection begins its transactions, and chooses their level.
      const current = (): Settings => ({ ...local.current(), [ISOLATION]: "" });
      const reserved = await sql.reserve();
      return isNeeded() ? withLocalSettings(reserved as unknown as Sql, { ...local, current }) : reserved;
    },
  };
  return new Proxy(sql, {
    apply: (_sql, _self, values) => statement(() => Reflect.apply(sql, undefined, values)),
    get: (_sql, key) => (Object.hasOwn(own, key) && key in sql ? own[key] : Reflect.get(sql, key)),
  });
}
