import type { Fragment } from "postgres";
import type { Queryable, Sql } from "./connection";

// An analyst's request reaches the database through a handle that knows whose it is, and so does every transaction that
// is begun on it. Whatever reads rows that can belong to an analyst asks its handle. So no caller has a scope to pass on,
// or to forget.

const analysts = new WeakMap<object, string>();

/** The key of the analyst to whose rows this handle is limited, if it is limited. */
export function analystOf(sql: Queryable): string | undefined {
  return analysts.get(sql);
}

/** Whether the handle reaches the subscription whose id is in this column. Only an analyst's handle is limited. */
export function inScope(sql: Queryable, column: string): Fragment {
  const analyst = analystOf(sql);
  if (analyst === undefined) return sql`true`;
  return sql`${sql.unsafe(column)} in (select subscription_id from signalbox.ownership where analyst = ${analyst}::text)`;
}

function limited<Handle extends Queryable>(handle: Handle, analyst: string): Handle {
  const view = new Proxy(handle, {
    get(target, name): unknown {
      const member: unknown = Reflect.get(target, name);
      if (typeof member !== "function" || (name !== "begin" && name !== "savepoint")) return member;
      const within = (given: unknown): unknown =>
        typeof given === "function" ? (tx: Queryable): unknown => given(limited(tx, analyst)) : given;
      return (...given: unknown[]): unknown => Reflect.apply(member, target, given.map(within));
    },
  });
  analysts.set(view, analyst);
  return view;
}

/** The same pool, limited to an analyst's rows. */
export function forAnalyst(sql: Sql, analyst: string): Sql {
  return limited(sql, analyst);
}
