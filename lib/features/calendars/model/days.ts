/** A date in no zone, as days since 1970. */
export type Day = number;

export const DAY_MS = 86_400_000;

/** In the order of `Date.getUTCDay`. */
export const WEEKDAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"] as const;
export type Weekday = (typeof WEEKDAYS)[number];
export const USUAL_WEEKEND: Weekday[] = ["SAT", "SUN"];

/** Of a date such as "2027-05-03". */
export const dayOf = (date: string): Day => Date.parse(date) / DAY_MS;
export const dateOf = (day: Day): string => new Date(day * DAY_MS).toISOString().slice(0, 10);

/** A calendar, as a schedule uses it. */
export interface WorkingDays {
  /** Null for that of a schedule which names none. */
  name: string | null;
  /** Two with one version have the same days off. */
  version: string;
  /** The end of the last year that has a holiday. Null if there is none. */
  knownUntil: string | null;
  has(day: Day): boolean;
}

export interface DaysOff {
  weekend: readonly Weekday[];
  /** In order. */
  holidays: readonly { date: string }[];
}

export function knownUntil({ holidays }: Pick<DaysOff, "holidays">): string | null {
  const last = holidays.at(-1);
  return last ? `${last.date.slice(0, 4)}-12-31` : null;
}

const NOTICE_DAYS = 60;

/** Whether it is time to add another year's holidays. */
export function isRunningOut(until: string | null, now: number): boolean {
  return until !== null && dayOf(until) < now / DAY_MS + NOTICE_DAYS;
}

export function workingDaysOf(calendar: DaysOff & Pick<WorkingDays, "name" | "version">): WorkingDays {
  const weekend = new Set(calendar.weekend.map((weekday) => WEEKDAYS.indexOf(weekday)));
  const holidays = new Set(calendar.holidays.map(({ date }) => dayOf(date)));
  return {
    name: calendar.name,
    version: calendar.version,
    knownUntil: knownUntil(calendar),
    has: (day) => !holidays.has(day) && !weekend.has(new Date(day * DAY_MS).getUTCDay()),
  };
}

export const MONDAY_TO_FRIDAY = workingDaysOf({
  name: null,
  version: "",
  weekend: USUAL_WEEKEND,
  holidays: [],
});

/** This day if it is a working day, and otherwise the nearest one in that direction. */
export function nearestWorkingDay(working: WorkingDays, day: Day, step: 1 | -1): Day {
  let found = day;
  while (!working.has(found)) found += step;
  return found;
}

export function tellRunOut(name: string, until: string): string {
  return `The calendar "${name}" lists no holidays after ${until.slice(0, 4)}, so from then on only its weekend is off.`;
}
