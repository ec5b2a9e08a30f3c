import { readFile } from "node:fs/promises";
import { Stream } from "node:stream";
import type postgres from "postgres";
import type { Queryable } from "../../../../db/connection";
import { cancelled } from "./refusals";
import { effectsOf, type Effects } from "./session-effects";

// postgres.js makes a query lazily, and gives it to its `handler` when it is awaited. It has no public way to choose
// the connection at that moment, so all that we use of its insides is in this file.

export interface Query {
  handler: Handler;
  strings: string[];
  options: { prepare?: boolean };
  readonly text: string;
  readonly parameters: unknown[];
  /** Of a batch. */
  parts?: Query[];
  cursorFn?: unknown;
  streaming?: boolean;
  executed: boolean;
  settled: boolean;
  /** Set by a cancel that comes before the query has a connection. */
  cancelled?: boolean;
  resolve(result: unknown): void;
  reject(error: unknown): void;
  cancel(): Promise<void>;
}

/** A pool, a transaction or a reserved connection. */
export type Client = Queryable | postgres.ReservedSql;

export type Handler = ((query: Query) => void) & { cancel(query: Query): Promise<void> };

export function handlerOf(sql: Client): Handler {
  return (sql`` as unknown as Query).handler;
}

let sending = false;

/** Behind a pooler, more queries are made as one is sent. Those are not the handler's calls. */
function run(this: Query): void {
  sending = true;
  try {
    (Object.getPrototypeOf(this) as { run(): void }).run.call(this);
  } finally {
    sending = false;
  }
}

/** `sql` with `own` members in place of its own, whose queries go to `route` when they are to run. */
export function reroute<Sql extends Client>(
  sql: Sql,
  route: (query: Query) => void,
  own: Record<PropertyKey, unknown>,
  onCall: () => void,
): Sql {
  const driver = handlerOf(sql);
  const cancel = (query: Query): Promise<void> => {
    const sent = driver.cancel(query);
    // The driver would answer only once the query had a connection.
    if (query.cancelled && query.executed && !query.settled) query.reject(cancelled());
    return sent;
  };
  const handler = Object.assign((query: Query) => route(query), driver, { cancel });
  const make = (method: unknown, values: unknown[], through = handler): unknown => {
    if (!sending) onCall();
    const made = Reflect.apply(method as () => unknown, sql, values) as object;
    return made instanceof Promise ? Object.assign(made, { handler: through, run }) : made;
  };
  const fromFile = (path: string): Handler =>
    Object.assign((query: Query) => {
      readFile(path, "utf8").then(
        (text) => route(Object.assign(query, { strings: [text] })),
        (error: unknown) => query.reject(error),
      );
    }, handler);
  const members: Record<PropertyKey, unknown> = {
    unsafe: (...values: unknown[]) => make(sql.unsafe, values),
    batch: (...values: unknown[]) => make(sql.batch, values),
    file: (...values: [string]) => make(sql.file, values, fromFile(values[0])),
    notify: async (channel: string, payload: unknown) =>
      await view`select pg_notify(${channel}, ${String(payload)})`,
    ...own,
  };
  const view = new Proxy(sql, {
    apply: (_sql, _self, values) => make(sql, values),
    get: (_sql, key) => (Object.hasOwn(members, key) ? members[key] : Reflect.get(sql, key)),
  });
  return view;
}

/** Calls back once the query needs its connection no more, which for a COPY is when its stream has closed. */
export function whenOver(query: Query, then: (failed: boolean) => void): void {
  const { resolve, reject } = query;
  let over = false;
  const end = (failed: boolean): void => {
    if (!over && (over = true)) then(failed);
  };
  query.resolve = (result) => {
    resolve.call(query, result);
    if (result instanceof Stream) result.once("close", () => end(false));
    else end(false);
  };
  query.reject = (error) => {
    reject.call(query, error);
    end(true);
  };
}

/** Whether the handler decides how long it keeps its connection, by how fast it reads or writes. */
export function isPaced(query: Query): boolean {
  return Boolean(query.cursorFn ?? query.streaming);
}

/** What `begin` and `reserve` return: a promise whose wait for a connection can be called off. */
export function cancellable<T>(promise: Promise<T>, withdraw: () => void): Promise<T> {
  const signal = (given: AbortSignal | undefined): Promise<T> => {
    const forget = (): void => given?.removeEventListener("abort", withdraw);
    if (given?.aborted) withdraw();
    else given?.addEventListener("abort", withdraw);
    promise.then(forget, forget);
    return promise;
  };
  return Object.assign(promise, { cancel: async () => withdraw(), signal });
}

export function effectsOfQuery(query: Query): Effects {
  try {
    if (!query.parts) return effectsOf(query.text, query.parameters);
    const all = query.parts.reduce<Effects>((sum, part) => ({ ...sum, ...effectsOfQuery(part) }), {});
    return { ...all, transaction: effectsOf(query.parts.map(({ text }) => text).join("\n;")).transaction };
  } catch {
    // It cannot be built, which the driver will say.
    return {};
  }
}
