import type { JsonSchema } from "../../../model/config/payload-schema";
import { SignalboxError } from "../../../model/errors";
import { isRecord } from "../../../model/is-record";
import { didYouMean } from "../../../model/text/suggest";
import { wallClock } from "../../../model/text/wall-clock";

/** A param that stands for a day, a period or the due time: `{ "$relative": "last week" }`. */
export interface Relative {
  $relative: string;
  /** Monday, unless this says otherwise. */
  weekStarts?: string;
}

/** Both days are part of it. */
export interface Period {
  start: string;
  end: string;
}

export interface Due {
  dueAt: string | Date;
  timezone: string;
}

export function isRelative(value: unknown): value is Relative {
  return isRecord(value) && Object.hasOwn(value, "$relative");
}

const DUE_TIME = "due time";
const CALENDAR_PERIODS = ["last", "this"].flatMap((which) =>
  ["week", "month", "quarter", "year"].map((unit) => `${which} ${unit}`),
);
const PERIODS = ["all of yesterday", "last 7 days", "last 30 days", ...CALENDAR_PERIODS, "last 12 months"];
const DAYS = [
  "today",
  "yesterday",
  "7 days ago",
  "30 days ago",
  ...CALENDAR_PERIODS.flatMap((period) => [`start of ${period}`, `end of ${period}`]),
];

/** The usual phrases for a field of a params schema. There are none unless it is a date, a time or a period. */
export function relativeChoices(field: JsonSchema): string[] {
  if (Array.isArray(field.anyOf)) return [...new Set(field.anyOf.filter(isRecord).flatMap(relativeChoices))];
  if (field.format === "date") return DAYS;
  if (field.format === "date-time") return [DUE_TIME];
  const { start, end } = isRecord(field.properties) ? field.properties : {};
  return [start, end].every((day) => isRecord(day) && day.format === "date") ? PERIODS : [];
}

// A day is its midnight in UTC, where every day has 24 hours.
const DAY_MS = 86_400_000;
const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const MONTHS_IN: Record<string, number> = { month: 1, quarter: 3, year: 12 };
const STEPS: Record<string, number> = { last: -1, this: 0, next: 1 };
const NAMED_DAYS = new Map(Object.entries({ yesterday: -1, today: 0, tomorrow: 1 }));

interface Today {
  day: number;
  firstWeekday: number;
}

/** The first day of the unit that lies this many from today's. */
function startOf(unit: string, steps: number, { day, firstWeekday }: Today): number {
  const date = new Date(day);
  const months = MONTHS_IN[unit];
  if (months) return date.setUTCMonth((Math.floor(date.getUTCMonth() / months) + steps) * months, 1);
  if (unit === "day") return day + steps * DAY_MS;
  return day + (7 * steps - ((date.getUTCDay() + 7 - firstWeekday) % 7)) * DAY_MS;
}

function spanOf(phrase: string, today: Today): [number, number] | undefined {
  const [, which = "", count, unit] =
    /^(last|this|next)(?: ([1-9]\d{0,2}))? (day|week|month|quarter|year)s?$/.exec(phrase) ?? [];
  if (!unit || (count && which === "this")) return undefined;
  const near = STEPS[which] ?? 0;
  const far = near * Number(count ?? 1);
  return [startOf(unit, Math.min(near, far), today), startOf(unit, Math.max(near, far) + 1, today) - DAY_MS];
}

function dayOf(phrase: string, today: Today): number | undefined {
  const ago = /^(\d{1,4}) days? ago$/.exec(phrase)?.[1];
  const days = ago ? -Number(ago) : NAMED_DAYS.get(phrase);
  if (days !== undefined) return startOf("day", days, today);
  const [, edge, period = ""] = /^(start|end) of (.*)$/.exec(phrase) ?? [];
  return spanOf(period, today)?.[edge === "start" ? 0 : 1];
}

const toDate = (day: number): string => new Date(day).toISOString().slice(0, 10);

/** A day as `2030-01-31`, a period, or the due time in ISO 8601. It throws if the phrase is none of those. */
export function resolveRelative(
  relative: Relative,
  { dueAt, timezone }: Due,
  field = "params",
): string | Period {
  const { $relative: given, weekStarts = "monday", ...rest } = relative;
  const refuse = (why: string): SignalboxError => new SignalboxError("invalid", `${field}: ${why}`);
  const firstWeekday = WEEKDAYS.indexOf(String(weekStarts).toLowerCase());
  if (firstWeekday < 0) throw refuse('weekStarts is a day of the week, such as "sunday"');
  if (Object.keys(rest).length > 0)
    throw refuse("a relative date has only the keys $relative and weekStarts");

  const phrase = String(given).slice(0, 100).trim().toLowerCase().replace(/\s+/g, " ");
  if (phrase === DUE_TIME) return new Date(dueAt).toISOString();
  const today = { day: Date.parse(wallClock(new Date(dueAt), timezone).date), firstWeekday };
  const day = dayOf(phrase.replace(/^all of /, ""), today);
  if (day !== undefined && !phrase.startsWith("all of ")) return toDate(day);
  const [start, end] = spanOf(phrase, today) ?? [day, day];
  if (start !== undefined && end !== undefined) return { start: toDate(start), end: toDate(end) };
  const hint =
    didYouMean(phrase, [...DAYS, ...PERIODS, DUE_TIME]) ||
    ' Write one such as "yesterday", "start of last month" or "last week".';
  throw refuse(`"${phrase}" is not a relative date.${hint}`);
}

/**
 * Puts a value in place of each relative param, and returns the params. A getter is left unread: it is a column of a
 * row, and tells whether the task has used that.
 */
export function resolveParams(params: unknown, due: Due): unknown {
  if (!isRecord(params)) return params;
  for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(params)))
    if (isRelative(value)) params[name] = resolveRelative(value, due, `params.${name}`);
  return params;
}

/** For a check of params that have no due time yet. */
export function dueNow(): Due {
  return { dueAt: new Date(), timezone: "UTC" };
}
