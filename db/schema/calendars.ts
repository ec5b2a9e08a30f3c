import { boolean, text, uuid } from "drizzle-orm/pg-core";
import type { Holiday } from "../../lib/features/calendars/model/calendar";
import type { Weekday } from "../../lib/features/calendars/model/days";
import type { OnHoliday } from "../../lib/model/delivery-states";
import { instant, json, signalbox } from "../columns";

export const calendar = signalbox.table("calendar", {
  name: text("name").primaryKey(),
  weekend: json("weekend").$type<Weekday[]>().notNull(),
  /** In order, one for each date. */
  holidays: json("holidays").$type<Holiday[]>().notNull(),
  /** A config wrote it last. */
  declared: boolean("declared").notNull(),
  /** New with each change, so that what was worked out from it can be cached. */
  version: uuid("version").notNull().defaultRandom(),
  updatedAt: instant("updated_at").notNull().defaultNow(),
  updatedBy: text("updated_by").notNull(),
});

/** Its subscriptions hold copies of its timing and its pause, so the scheduler never reads it. */
export const sharedSchedule = signalbox.table("shared_schedule", {
  name: text("name").primaryKey(),
  cron: text("cron").notNull(),
  timezone: text("timezone").notNull(),
  calendar: text("calendar").references(() => calendar.name),
  onHoliday: text("on_holiday").$type<OnHoliday>().notNull(),
  pausedAt: instant("paused_at"),
  pausedBy: text("paused_by"),
  updatedAt: instant("updated_at").notNull().defaultNow(),
  updatedBy: text("updated_by").notNull(),
});
