import type { Sql } from "../../db/connection";

interface Query {
  executed?: boolean;
  settled?: boolean;
}

// Fragments are queries that never run, so the list is thinned as it grows.
const RECENT = 64;

/** One attempt's view of its worker's pool, which knows what the attempt has under way. */
export class JobSql {
  readonly sql: Sql;
  /** Where the handler last made a query. Its stack is read on request. */
  site: Error | undefined;
  private queries: Query[] = [];
  private transactions = 0;
  private reserved = false;

  constructor(pool: Sql) {
    const call = (method: unknown, values: unknown[]): unknown => {
      this.site = new Error();
      return Reflect.apply(method as () => unknown, pool, values);
    };
    const own: Record<PropertyKey, (...values: unknown[]) => unknown> = {
      unsafe: (...values) => this.follow(call(pool.unsafe, values)),
      begin: async (...values) => {
        this.transactions += 1;
        try {
          return await call(pool.begin, values);
        } finally {
          this.transactions -= 1;
        }
      },
      reserve: (...values) => ((this.reserved = true), call(pool.reserve, values)),
      // The pool is the worker's, and the next job's too.
      end: async () => {},
    };
    this.sql = new Proxy(pool, {
      apply: (_pool, _self, values) => this.follow(call(pool, values)),
      get: (_pool, key) => (Object.hasOwn(own, key) ? own[key] : Reflect.get(pool, key)),
    });
  }

  /** Whether it may still hold locks. */
  get busy(): boolean {
    return (
      this.reserved || this.transactions > 0 || this.queries.some((query) => query.executed && !query.settled)
    );
  }

  private follow(query: unknown): unknown {
    if (this.queries.push(query as Query) % (2 * RECENT) === 0) {
      const recent = this.queries.length - RECENT;
      this.queries = this.queries.filter(
        (each, index) => !each.settled && (each.executed || index >= recent),
      );
    }
    return query;
  }
}
