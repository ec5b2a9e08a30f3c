import ICAL from "ical.js";
import { runInNewContext } from "node:vm";
import { messageOf, SignalboxError } from "../../../model/errors";
import { groupBy } from "../../../model/group-by";
import { toStorable } from "../../../model/text/storable-text";
import { zoneReadAs } from "../../../model/text/timezone-problem";
import { counted, cutShort, formatCount, listed } from "../../../model/text/words";
import {
  HOLIDAY_NAME_LENGTH,
  holidayDateSchema,
  MOST_HOLIDAYS,
  sortHolidays,
  type IcsReading,
} from "../model/calendar";
import { dateOf, dayOf, type Day } from "../model/days";
import { isFalseLeapDay, wholeDays, whyLeftOut } from "./event-days";

type Component = InstanceType<typeof ICAL.Component>;
type Event = InstanceType<typeof ICAL.Event>;
type Time = InstanceType<typeof ICAL.Time>;

/** On each side of this year. */
const YEARS = 10;
const MOST_OCCURRENCES = 50_000;
/** ical.js searches for ever for some dates that never come, such as each 30 February. */
const MOST_MS = 5000;

// Feeds often leave out VALUE=DATE.
ICAL.design.strict = false;

const LEFT_OUT = {
  cancelled: (count: number) => counted(count, "cancelled event"),
  observance: (count: number) => `${counted(count, "observance")} that the feed does not call a holiday`,
  timed: (count: number) => `${counted(count, "event")} shorter than a whole day`,
  outside: (count: number) => `${counted(count, "event")} more than ${YEARS} years away`,
};

interface Reading {
  /** The first day that is kept, and the one after the last. */
  range: [Day, Day];
  names: Map<Day, string>;
  leftOut: Map<keyof typeof LEFT_OUT, string[]>;
  occurrences: number;
  /** Some event repeats past the range. */
  cutOff: boolean;
  /** The name of the event that is being read. */
  current?: string;
}

const invalid = (message: string): SignalboxError => new SignalboxError("invalid", message);

function nameOf({ summary }: Event): string {
  return toStorable(
    cutShort((summary ?? "").replace(/[\s\p{Control}]+/gu, " ").trim(), HOLIDAY_NAME_LENGTH - 1),
  );
}

function parseCalendars(text: string): Component[] {
  if (!/^\s*BEGIN:VCALENDAR/i.test(text))
    throw invalid("This is not an .ics file in UTF-8: it does not begin with BEGIN:VCALENDAR.");
  const parsed: unknown[] = ICAL.parse(text.trim().replace(/^((?:BEGIN|END):\S+)[ \t]+/gim, "$1"));
  return (typeof parsed[0] === "string" ? [parsed] : parsed)
    .filter(Array.isArray)
    .map((each) => new ICAL.Component(each));
}

/** ical.js would read 30 February as a day in March. */
function checkDates(component: Component): void {
  if (!component.hasProperty("dtstart")) throw new Error("it has no DTSTART");
  for (const name of ["dtstart", "dtend"]) {
    const written: unknown = component.getFirstProperty(name)?.toJSON()[3];
    if (written !== undefined && !holidayDateSchema.safeParse(String(written).slice(0, 10)).success)
      throw new Error(`its ${name.toUpperCase()} is no date. Write one as 20270503`);
  }
}

function addOccurrence(
  reading: Reading,
  event: Event,
  start: Time,
  end: Time,
  zone?: string,
): keyof typeof LEFT_OUT | undefined {
  const why = whyLeftOut(event);
  if (why) return why;
  const [first, after] = wholeDays(event, start, end, zone);
  if (after <= first) return "timed";
  const [from, to] = [Math.max(first, reading.range[0]), Math.min(after, reading.range[1])];
  for (let day = from; day < to; day++) reading.names.set(day, reading.names.get(day) || nameOf(event));
  if (reading.names.size > MOST_HOLIDAYS)
    throw new Error(`it takes the file past the limit of ${formatCount(MOST_HOLIDAYS)} holidays`);
  return from < to ? undefined : "outside";
}

/** An event with its repeats, and with `changes` in place of those that were moved or cancelled. */
function addEvent(reading: Reading, component: Component, changes: Component[], zone?: string): void {
  const event = new ICAL.Event(component, { exceptions: changes });
  reading.current = nameOf(event);
  [component, ...changes].forEach(checkDates);
  if (event.endDate.compare(event.startDate) < 0) throw new Error("it ends before it starts");
  const fates: (keyof typeof LEFT_OUT | undefined)[] = [];
  // Thousands of meetings need no expanding to tell that they are no holidays.
  const [first, after] = wholeDays(event, event.startDate, event.endDate, zone);
  if (!event.isRecurring() || after <= first || whyLeftOut(event)) {
    fates.push(addOccurrence(reading, event, event.startDate, event.endDate, zone));
  } else {
    // ical.js leaves out the start of an event that repeats only by a list.
    if (!component.hasProperty("rrule")) component.addPropertyWithValue("rdate", event.startDate);
    const repeats = event.iterator();
    for (let at = repeats.next(); at; at = repeats.next()) {
      if (at.toUnixTime() / 86_400 > reading.range[1]) {
        reading.cutOff = true;
        break;
      }
      if (++reading.occurrences > MOST_OCCURRENCES) throw new Error("it repeats too often to be a holiday");
      if (isFalseLeapDay(event, at)) continue;
      const { item, startDate, endDate } = event.getOccurrenceDetails(at);
      fates.push(addOccurrence(reading, item, startDate, endDate, zone));
    }
  }
  const [why] = fates;
  if (why && fates.every(Boolean)) {
    const names = reading.leftOut.get(why) ?? [];
    names.push(reading.current);
    reading.leftOut.set(why, names);
  }
  reading.current = undefined;
}

function addCalendar(reading: Reading, calendar: Component): void {
  const named = calendar.getFirstPropertyValue("x-wr-timezone");
  const zone = typeof named === "string" ? zoneReadAs(named) : undefined;
  const events = calendar.getAllSubcomponents("vevent");
  for (const related of groupBy(events, (event) => String(event.getFirstPropertyValue("uid")))) {
    const changes = related.filter((event) => event.hasProperty("recurrence-id"));
    const series = related.filter((event) => !event.hasProperty("recurrence-id"));
    // Changes whose series is not in the file stand alone.
    for (const event of series.length > 0 ? series : changes)
      addEvent(reading, event, series.length > 0 ? changes : [], zone);
  }
}

function notesOn({ leftOut, cutOff, range }: Reading): string[] {
  const notes = [...leftOut].map(([why, names]) => {
    const examples = listed([...new Set(names.filter(Boolean))].map((name) => `"${cutShort(name, 40)}"`));
    return `Left out ${LEFT_OUT[why](names.length)}${examples && `: ${examples}`}.`;
  });
  return cutOff ? [...notes, `Events that repeat are listed until ${dateOf(range[1] - 1)}.`] : notes;
}

/** The days that the events of an iCalendar file fill. It throws if there is none, or the file cannot be read. */
export function readIcs(text: string, now: Date): IcsReading {
  const newYear = (ahead: number): Day => dayOf(`${now.getUTCFullYear() + ahead}-01-01`);
  const range: Reading["range"] = [newYear(-YEARS), newYear(YEARS + 1)];
  const reading: Reading = { range, names: new Map(), leftOut: new Map(), occurrences: 0, cutOff: false };
  const read = (): void => parseCalendars(text).forEach((calendar) => addCalendar(reading, calendar));
  try {
    runInNewContext("read()", { read }, { timeout: MOST_MS });
  } catch (error) {
    if (error instanceof SignalboxError) throw error;
    const timedOut = Object(error).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
    const cause = timedOut ? "its dates take too long to work out" : cutShort(messageOf(error), 200);
    const subject = reading.current === undefined ? "The file" : `The event "${reading.current}"`;
    throw invalid(`${subject} cannot be read: ${cause}.`);
  }
  const notes = notesOn(reading);
  if (reading.names.size === 0)
    throw invalid(["The file has no event that fills a whole day.", ...notes].join(" "));
  return {
    holidays: sortHolidays([...reading.names].map(([day, name]) => ({ date: dateOf(day), name }))),
    notes,
  };
}
