import type postgres from "postgres";
import type { Queryable } from "./connection";

type Fragment = postgres.Fragment;

/** The conditions that are present, joined by `and`. */
export function allOf(sql: Queryable, conditions: readonly (Fragment | false | "" | undefined)[]): Fragment {
  return conditions.reduce<Fragment>((all, next) => (next ? sql`${all} and (${next})` : all), sql`true`);
}

/** One after another. The driver would take an empty list for a parameter. */
export function sequence(sql: Queryable, fragments: Fragment[]): Fragment {
  return fragments.length > 0 ? sql`${fragments}` : sql``;
}

export function unionAll(sql: Queryable, [first, ...rest]: readonly Fragment[]): Fragment {
  return rest.reduce(
    (all, next) => sql`${all} union all (${next})`,
    sql`(${first ?? sql`select where false`})`,
  );
}
