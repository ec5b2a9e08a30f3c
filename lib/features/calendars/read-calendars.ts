import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import { inScope } from "../../../db/scope";
import { SignalboxError } from "../../model/errors";
import type { Calendar, ListedCalendar } from "./model/calendar";
import { dateOf, DAY_MS, isRunningOut, knownUntil } from "./model/days";

type Row = Pick<
  Calendar,
  "name" | "weekend" | "holidays" | "source" | "subscriptions" | "sharedSchedules" | "updatedBy"
> & {
  updatedAt: Date;
  now: Date;
};

async function read(sql: Queryable, where: postgres.Fragment): Promise<Calendar[]> {
  // While no node runs, or none has started since a config wrote it, nothing says that it has left.
  const rows = await sql<Row[]>`
    select name, weekend, holidays, updated_at as "updatedAt", updated_by as "updatedBy", now(),
      case when not declared then 'console' when (
        select not bool_or(coalesce(n.declares -> 'calendars' ? c.name, false)) and max(n.started_at) > c.updated_at
        from signalbox.node n where n.lease_until > now()) then 'dropped' else 'config' end as source,
      coalesce(users.count, 0) as subscriptions,
      (select count(*)::int from signalbox.shared_schedule where calendar = c.name) as "sharedSchedules"
    from signalbox.calendar c left join (
      select calendar, count(*)::int from signalbox.subscription
      where calendar is not null and ${inScope(sql, "id")} group by 1) users on users.calendar = c.name
    where ${where} order by name`;
  return rows.map(({ now, updatedAt, ...row }) => {
    const today = dateOf(Math.floor(now.getTime() / DAY_MS));
    return {
      ...row,
      holidayCount: row.holidays.length,
      nextHoliday: row.holidays.find(({ date }) => date >= today) ?? null,
      knownUntil: knownUntil(row),
      runningOut: isRunningOut(knownUntil(row), now.getTime()),
      updatedAt: updatedAt.toISOString(),
    };
  });
}

export async function listCalendars(sql: Queryable): Promise<ListedCalendar[]> {
  return (await read(sql, sql`true`)).map(({ holidays: _, ...listed }) => listed);
}

export async function getCalendar(sql: Queryable, name: string): Promise<Calendar> {
  const [found] = await read(sql, sql`name = ${name}::text`);
  if (!found) throw new SignalboxError("not_found", `There is no calendar named "${name}".`);
  return found;
}
