import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { calendar as c } from "../../../../db/schema/calendars";
import { subscription as s } from "../../../../db/schema/subscriptions";
import { SignalboxError } from "../../../model/errors";
import { pick } from "../../../model/pick";
import { workingDaysOf, type WorkingDays } from "../../calendars/model/days";
import { anyOf } from "../any-of";

const TIMING_KEYS = ["cron", "timezone", "calendar", "onHoliday", "startAt", "endAt", "keptDays"] as const;

/** A subscription's `Timing`, with only the name of its calendar. */
export type StoredTiming = Pick<typeof s.$inferSelect, (typeof TIMING_KEYS)[number]>;

export const timingColumns = pick(s, TIMING_KEYS);

/** The same columns, in SQL. They can be grouped by. */
export const TIMING_COLUMNS = `cron, timezone, calendar, on_holiday as "onHoliday", start_at as "startAt",
  end_at as "endAt", kept_days::jsonb as "keptDays"`;

type Naming = { calendar: string | null };
export type WithCalendar<Row extends Naming> = Omit<Row, "calendar"> & { calendar: WorkingDays | null };
export type Calendars = ReadonlyMap<string, WorkingDays>;

/** Those that these rows name, or all. */
export async function readCalendars(tx: Queryable, rows?: readonly Naming[]): Promise<Calendars> {
  const names = rows && [...new Set(rows.flatMap(({ calendar }) => calendar ?? []))];
  if (names?.length === 0) return new Map();
  const columns = pick(c, ["name", "version", "weekend", "holidays"]);
  const found = await orm(tx)
    .select(columns)
    .from(c)
    .where(names && anyOf(c.name, names));
  return new Map(found.map((each) => [each.name, workingDaysOf(each)]));
}

export function withCalendar<Row extends Naming>(row: Row, calendars: Calendars): WithCalendar<Row> {
  const calendar = row.calendar === null ? null : calendars.get(row.calendar);
  if (calendar === undefined)
    throw new SignalboxError("invalid", `calendar: no calendar is named "${row.calendar}"`);
  return { ...row, calendar };
}

export async function withCalendars<Row extends Naming>(
  tx: Queryable,
  rows: readonly Row[],
): Promise<WithCalendar<Row>[]> {
  const calendars = await readCalendars(tx, rows);
  return rows.map((row) => withCalendar(row, calendars));
}

export async function readTiming<Row extends Naming>(tx: Queryable, row: Row): Promise<WithCalendar<Row>> {
  return withCalendar(row, await readCalendars(tx, [row]));
}
