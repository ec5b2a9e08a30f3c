import { Cron, type CronPattern } from "croner";
import cronstrue from "cronstrue";
import { CRON_OPTIONS, readCron } from "../model/cron/cron-pattern";

// cronstrue has a reading of its own: it takes some sixth fields for a year, and `*/45` for every 45 minutes. So it
// never sees what was typed, only the values that croner read, written out plainly.

/** In croner's mask for a weekday, the bits of its first to fifth time in a month, and then of its last. */
const WEEKS = ["#1", "#2", "#3", "#4", "#5", "L"];
const EVERY_WEEK = 0b11111;

function valuesOf(flags: readonly number[], first: number): number[] {
  return flags.flatMap((flag, index) => (flag ? [index + first] : []));
}

/** `1,2,3,5` as `1-3,5`. */
function formatRanges(values: readonly number[]): string[] {
  const runs: number[][] = [];
  for (const value of values) {
    const run = runs.at(-1);
    if (run?.at(-1) === value - 1) run.push(value);
    else runs.push([value]);
  }
  return runs.flatMap((run) => (run.length > 2 ? `${run[0]}-${run.at(-1)}` : run.map(String)));
}

/** A step stands alone only where it is even all the way round. A few hours or months read better as a list. */
function fieldOf(flags: readonly number[], first: number): string {
  const values = valuesOf(flags, first);
  if (values.length === flags.length) return "*";
  const [start = 0, second = 0] = values;
  const step = second - start;
  if (step > 1 && values.every((value, index) => value === start + index * step)) {
    const many = values.length > 4;
    const even = start === first && values.length * step === flags.length;
    if (even && (many || flags.length === 60)) return `*/${step}`;
    if (many) return `${start}-${values.at(-1)}/${step}`;
  }
  return formatRanges(values).join(",");
}

function daysOf({ day, nearestWeekdays, lastDayOfMonth, lastWeekday }: CronPattern): string {
  const special = [
    ...valuesOf(nearestWeekdays, 1).map((each) => `${each}W`),
    ...(lastDayOfMonth ? ["L"] : []),
    ...(lastWeekday ? ["LW"] : []),
  ];
  if (special.length === 0 || day.every(Boolean)) return fieldOf(day, 1);
  return [...formatRanges(valuesOf(day, 1)), ...special].join(",");
}

function weekdaysOf({ dayOfWeek }: CronPattern): string {
  const masks = dayOfWeek.slice(0, 7);
  const whole = masks.map((mask) => Number((mask & EVERY_WEEK) === EVERY_WEEK));
  if (whole.every(Boolean)) return "*";
  const some = masks.flatMap((mask, day) =>
    whole[day] ? [] : WEEKS.filter((_, bit) => mask & (1 << bit)).map((week) => `${day}${week}`),
  );
  return [...formatRanges(valuesOf(whole, 0)), ...some].join(",");
}

function describe(pattern: CronPattern): string {
  const [days, weekdays] = [daysOf(pattern), weekdaysOf(pattern)];
  const both = pattern.useAndLogic || pattern.starDOM || pattern.starDOW;
  const everyDay = !both && (days === "*" || weekdays === "*");
  const second = fieldOf(pattern.second, 0);
  const fields = [
    ...(second === "0" ? [] : [second]),
    fieldOf(pattern.minute, 0),
    fieldOf(pattern.hour, 0),
    everyDay ? "*" : days,
    fieldOf(pattern.month, 1),
    everyDay ? "*" : weekdays,
  ];
  // cronstrue has no words for a nearest weekday within a list.
  if (/,.*W/.test(days)) return new Cron(pattern.pattern, CRON_OPTIONS).describe() ?? pattern.pattern;
  return cronstrue.toString(fields.join(" "), { use24HourTimeFormat: true, logicalAndDayFields: both });
}

/** "At 08:30, only on Monday". An expression that cannot be read is its own description. */
export function describeCron(cron: string): string {
  try {
    return describe(readCron(cron));
  } catch {
    return cron;
  }
}
