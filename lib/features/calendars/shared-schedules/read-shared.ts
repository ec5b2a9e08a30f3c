import { eq, type SQL } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { sharedSchedule as shared } from "../../../../db/schema/calendars";
import { inScope } from "../../../../db/scope";
import { SignalboxError } from "../../../model/errors";
import { databaseTime, describeTiming, readCalendars, withCalendar } from "../../subscriptions";
import { nextOccurrence } from "../../subscriptions/model/cron/cron";
import type { SharedSchedule } from "../model/shared-schedule";

export async function listSharedSchedules(sql: Queryable, where?: SQL): Promise<SharedSchedule[]> {
  const rows = await orm(sql).select().from(shared).where(where).orderBy(shared.name);
  const followers = await sql<{ schedule: string; count: number; nextDueAt: Date | null }[]>`
    select schedule, count(*)::int, min(next_due_at) as "nextDueAt" from signalbox.subscription
    where schedule = any(${rows.map(({ name }) => name)}::text[]) and ${inScope(sql, "id")} group by 1`;
  const byName = new Map(followers.map((each) => [each.schedule, each]));
  const [calendars, now] = [await readCalendars(sql, rows), await databaseTime(sql)];
  return rows.map(({ pausedAt, pausedBy, updatedAt, ...row }) => {
    const own = pausedAt ? null : nextOccurrence(withCalendar(row, calendars), now);
    return {
      ...row,
      description: describeTiming(row),
      pause: pausedAt && { by: pausedBy ?? "", at: pausedAt.toISOString() },
      nextDueAt: (byName.get(row.name)?.nextDueAt ?? own)?.toISOString() ?? null,
      subscriptions: byName.get(row.name)?.count ?? 0,
      updatedAt: updatedAt.toISOString(),
    };
  });
}

export async function getSharedSchedule(sql: Queryable, name: string): Promise<SharedSchedule> {
  const [found] = await listSharedSchedules(sql, eq(shared.name, name));
  if (!found) throw new SignalboxError("not_found", `There is no shared schedule named "${name}".`);
  return found;
}
