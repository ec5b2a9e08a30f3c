import type { OnHoliday } from "@/lib/model/delivery-states";

/** A schedule as people say it. Each maps to one cron expression, and back. */
export interface Preset {
  repeat:
    | "minutes"
    | "hourly"
    | "daily"
    | "weekdays"
    | "weekly"
    | "monthly"
    | "firstWorkingDay"
    | "lastWorkingDay"
    | "custom";
  /** "08:30". An hourly schedule uses only its minutes. */
  time: string;
  everyMinutes: string;
  weekday: string;
  /** A day of the month, or "L" for the last. */
  day: string;
}

export const REPEATS: Record<Preset["repeat"], string> = {
  minutes: "Every few minutes",
  hourly: "Every hour",
  daily: "Every day",
  weekdays: "Monday to Friday",
  weekly: "Every week",
  monthly: "Every month",
  firstWorkingDay: "First working day of the month",
  lastWorkingDay: "Last working day of the month",
  custom: "Custom",
};

/** The presets that are a cron together with what it does on a day off. */
export const MOVES: Partial<Record<Preset["repeat"], OnHoliday>> = {
  firstWorkingDay: "after",
  lastWorkingDay: "before",
};

export const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"].map(
  (label) => ({ label, value: label.slice(0, 3).toUpperCase() }),
);
/** Only these divide an hour evenly. */
export const MINUTE_STEPS = ["2", "5", "10", "15", "20", "30"];
/** Later days are missing from some months. */
export const MONTH_DAYS = [...Array.from({ length: 28 }, (_, index) => String(index + 1)), "L"];

const BLANK: Preset = { repeat: "custom", time: "08:30", everyMinutes: "15", weekday: "MON", day: "1" };

export function toCron({ repeat, time, everyMinutes, weekday, day }: Preset): string | undefined {
  const [hour, minute] = time.split(":").map(Number);
  return {
    minutes: `*/${everyMinutes} * * * *`,
    hourly: `${minute} * * * *`,
    daily: `${minute} ${hour} * * *`,
    weekdays: `${minute} ${hour} * * MON-FRI`,
    weekly: `${minute} ${hour} * * ${weekday}`,
    monthly: `${minute} ${hour} ${day} * *`,
    firstWorkingDay: `${minute} ${hour} 1 * *`,
    lastWorkingDay: `${minute} ${hour} L * *`,
    custom: undefined,
  }[repeat];
}

export function toPreset(cron: string, onHoliday = "skip"): Preset {
  const [minute = "", hour = "", day = "", month, days = "", ...more] = cron
    .trim()
    .toUpperCase()
    .split(/\s+/);
  if (month !== "*" || more.length > 0) return BLANK;
  const hourly = hour === "*" && day === "*" && days === "*";
  if (hourly && minute.startsWith("*/") && MINUTE_STEPS.includes(minute.slice(2))) {
    return { ...BLANK, repeat: "minutes", everyMinutes: minute.slice(2) };
  }
  if (!/^[0-5]?\d$/.test(minute) || !(hourly || /^([01]?\d|2[0-3])$/.test(hour))) return BLANK;

  const timed = { ...BLANK, time: `${hourly ? "08" : hour.padStart(2, "0")}:${minute.padStart(2, "0")}` };
  if (hourly) return { ...timed, repeat: "hourly" };
  if (days === "*" && day === "1" && onHoliday === MOVES.firstWorkingDay)
    return { ...timed, repeat: "firstWorkingDay" };
  if (days === "*" && day === "L" && onHoliday === MOVES.lastWorkingDay)
    return { ...timed, repeat: "lastWorkingDay", day };
  if (day !== "*")
    return days === "*" && MONTH_DAYS.includes(day) ? { ...timed, repeat: "monthly", day } : BLANK;
  if (days === "*") return { ...timed, repeat: "daily" };
  if (days === "MON-FRI" || days === "1-5") return { ...timed, repeat: "weekdays" };
  const weekday = /^[0-7]$/.test(days)
    ? WEEKDAYS.at(Number(days) - 1)
    : WEEKDAYS.find(({ value }) => value === days);
  return weekday ? { ...timed, repeat: "weekly", weekday: weekday.value } : BLANK;
}
