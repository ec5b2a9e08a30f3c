import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { allOf } from "../../../../db/fragments";
import type { JobFilter, Match, Moment } from "./job-filter";

const isList = (match: Match): match is readonly string[] => Array.isArray(match);

/** A match as SQL: one value, or else an array. */
export function valuesOf(
  sql: Queryable,
  type: "int8" | "text",
  match: Match,
): { one: Fragment; many?: undefined } | { one?: undefined; many: Fragment } {
  if (typeof match === "string") return { one: sql`${match}::${sql.unsafe(type)}` };
  if (isList(match)) return { many: sql`${match}::${sql.unsafe(type)}[]` };
  return "among" in match ? { many: sql`array(${match.among})` } : { one: sql`(${match})` };
}

export function timeOf(sql: Queryable, moment: Moment): Fragment {
  const value = moment instanceof Date ? moment.toISOString() : moment;
  // By way of text, since the driver would drop the microseconds.
  return typeof value === "string" ? sql`${value}::text::timestamptz` : sql`(${value})`;
}

/** Conditions on one row, each absent if its value is. A `test` is SQL that starts with a column's name. */
interface Conditions {
  among(name: string, values: readonly string[]): Fragment;
  is(test: string, wanted: boolean | undefined): Fragment | false;
  equals(name: string, type: "int8" | "text", match: Match | undefined): Fragment | false;
  compares(test: string, moment: Moment | undefined): Fragment | false;
  /** All of them, in a form that no index serves. */
  hidden(tests: (Fragment | false)[]): Fragment | false;
}

/** States and flags are written out, since a parameter can pick no partial index or partition. */
export function conditionsOn(sql: Queryable, alias: string): Conditions {
  const column = (name: string): Fragment => sql.unsafe(`${alias}.${name}`);
  return {
    among: (name, values) => column(`${name} in ('${values.join("', '")}')`),
    is: (test, wanted) => wanted !== undefined && (wanted ? column(test) : sql`not (${column(test)})`),
    equals(name, type, match) {
      if (match === undefined) return false;
      const { one, many } = valuesOf(sql, type, match);
      return one ? sql`${column(name)} = ${one}` : sql`${column(name)} = any (${many})`;
    },
    compares: (test, moment) => moment !== undefined && sql`${column(test)} ${timeOf(sql, moment)}`,
    hidden: (tests) => tests.some(Boolean) && sql`(${allOf(sql, tests)}) is true`,
  };
}

/** The conditions on a job's task, queue and rule, which every table of jobs has as columns. */
export function kindConditions(
  sql: Queryable,
  alias: string,
  { task, queue, rule }: JobFilter,
): (Fragment | false)[] {
  const { equals } = conditionsOn(sql, alias);
  return [equals("task", "text", task), equals("queue", "text", queue), equals("rule", "text", rule)];
}
