import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { inScope } from "../../../../db/scope";
import { isSignalboxError } from "../../../model/errors";
import { counted, listed } from "../../../model/text/words";
import { takeValues, type Param } from "../model/params";
import { dueNow } from "../model/relative";

// The subscriptions that use a report, as their task or for their `forEach`.

const uses = (sql: Queryable, name: string): Fragment =>
  sql`not s.declared and (s.task = ${name}::text or s.for_each ->> 'task' = ${name}::text)`;

/** By the report's name, of those that the caller may see. */
export async function countUsers(sql: Queryable): Promise<Map<string, number>> {
  const rows = await sql<{ name: string; count: number }[]>`
    select used.name, count(*)::integer from signalbox.subscription s,
      lateral (values (s.task), (nullif(s.for_each ->> 'task', s.task))) as used (name)
    where not s.declared and used.name is not null and ${inScope(sql, "s.id")} group by 1`;
  return new Map(rows.map(({ name, count }) => [name, count]));
}

export interface User {
  /** Null if it is another analyst's. */
  name: string | null;
  /** Null unless the report is its task. */
  params: unknown;
  /** Null unless the report is its `forEach`'s. */
  forEach: { params?: unknown } | null;
  isDataDriven: boolean;
}

export function readUsers(sql: Queryable, name: string): Promise<User[]> {
  return sql<User[]>`
    select case when ${inScope(sql, "s.id")} then s.name end as name, case when s.task = ${name}::text then s.params end as params,
      case when s.for_each ->> 'task' = ${name}::text then s.for_each end as "forEach", s.for_each is not null as "isDataDriven"
    from signalbox.subscription s where ${uses(sql, name)} order by s.name`;
}

/** `3 subscriptions ("a" and "b")`. Another analyst's is counted, but not named. */
export function describeUsers(users: readonly User[]): string {
  const names = users.flatMap(({ name }) => (name === null ? [] : `"${name}"`));
  return `${counted(users.length, "subscription")}${names.length > 0 ? ` (${listed(names)})` : ""}`;
}

/** Why a report with these params would refuse the subscription's. Its rows may give those that it lacks. */
export function misfitOf(user: User, params: readonly Param[]): string | undefined {
  try {
    if (user.params !== null) takeValues(params, user.params, dueNow(), { partial: user.isDataDriven });
    if (user.forEach) takeValues(params, user.forEach.params ?? {}, dueNow());
    return undefined;
  } catch (error) {
    if (isSignalboxError(error)) return error.message;
    throw error;
  }
}

/** Has them follow a rename, and returns how many there are. */
export async function moveUsers(tx: Queryable, from: string, to: string): Promise<number> {
  const { count } = await tx`
    update signalbox.subscription s set task = case when task = ${from}::text then ${to}::text else task end,
      for_each = case when for_each ->> 'task' is distinct from ${from}::text then for_each
        when for_each -> 'params' is null then json_build_object('task', ${to}::text)
        else json_build_object('task', ${to}::text, 'params', for_each -> 'params') end
    where ${uses(tx, from)}`;
  await notify(tx, "schedules");
  return count;
}
