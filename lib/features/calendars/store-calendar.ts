import { sql as raw } from "drizzle-orm";
import { randomUUID } from "node:crypto";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { calendar as c } from "../../../db/schema/calendars";
import { changeBetween, type AuditNote } from "../../server/audit/write-audit";
import type { Retiming } from "../subscriptions";
import type { CalendarInput } from "./model/calendar";
import { workingDaysOf } from "./model/days";

export function retimingOf(given: CalendarInput): Retiming {
  return { calendar: { ...workingDaysOf({ ...given, version: randomUUID() }), name: given.name } };
}

/** Inside `asWriter`, and after `retime` if it exists already. */
export async function storeCalendar(
  tx: Queryable,
  { name, weekend, holidays }: CalendarInput,
  { actor, declared }: { actor: string; declared: boolean },
): Promise<void> {
  const set = { weekend, holidays, declared, version: randomUUID(), updatedAt: raw`now()`, updatedBy: actor };
  await orm(tx)
    .insert(c)
    .values({ name, ...set })
    .onConflictDoUpdate({ target: c.name, set });
}

/** The weekend if it differs, and on each side the holidays that the other lacks. */
export function auditedDays(before: CalendarInput | undefined, after: CalendarInput | undefined): AuditNote {
  const side = (own: CalendarInput, other: CalendarInput | undefined): Record<string, string> => {
    const shared = new Set(other?.holidays.map(({ date }) => date));
    const dates = own.holidays.flatMap(({ date }) => (shared.has(date) ? [] : date));
    return { weekend: own.weekend.join(", "), holidays: dates.join(", ") };
  };
  if (before && after) return changeBetween(side(before, after), side(after, before));
  return { before: before && side(before, after), after: after && side(after, before) };
}
