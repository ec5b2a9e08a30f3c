import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { sharedSchedule } from "../../../../db/schema/calendars";
import { SignalboxError } from "../../../model/errors";
import { didYouMean } from "../../../model/text/suggest";
import { decidedBy, SHARED_KEYS } from "../../calendars/model/shared-schedule";
import { endFault } from "../model/cron/bounds";
import { neverRunsFault, newScheduleFaults } from "../model/cron/cron";
import { readCalendars, withCalendar, type Calendars } from "../scheduling/read-timing";
import type { Change, Settings } from "./stored-subscription";

export type TimingFaults = Partial<Record<(typeof SHARED_KEYS)[number] | "schedule" | "endAt", string>>;

/** Gives the settings with the timing of their shared schedule filled in, and what is wrong with them. */
export type TimingCheck = (change: Change) => { settings: Settings; faults: TimingFaults };

const UNSET = { cron: "", timezone: "UTC", calendar: null, onHoliday: "skip" };

function unknownName(noun: string, name: string, known: Iterable<string>): string {
  return `no ${noun} is named "${name}".${didYouMean(name, [...known])}`;
}

/** Of a calendar that is unknown, or that leaves a valid cron no run. */
export function calendarFaults(
  timing: Pick<Settings, (typeof SHARED_KEYS)[number]>,
  calendars: Calendars,
): TimingFaults {
  if (timing.calendar === null) return {};
  if (!calendars.has(timing.calendar))
    return { calendar: unknownName("calendar", timing.calendar, calendars.keys()) };
  const fault = neverRunsFault(withCalendar(timing, calendars));
  return fault ? { onHoliday: fault } : {};
}

export function refuseFaults(faults: TimingFaults): void {
  const wrong = Object.entries(faults).map((fault) => fault.join(": "));
  if (wrong.length > 0) throw new SignalboxError("invalid", wrong.join("; "));
}

/** For these changes, or any. Its answers hold for as long as the caller is inside `asWriter`. */
export async function readTimingCheck(tx: Queryable, given?: readonly Settings[]): Promise<TimingCheck> {
  const names = (key: "schedule" | "calendar"): boolean => given?.some((each) => each[key] !== null) ?? true;
  const rows = names("schedule") ? await orm(tx).select().from(sharedSchedule) : [];
  const schedules = new Map(rows.map((row) => [row.name, decidedBy(row)]));
  const calendars: Calendars = names("calendar") ? await readCalendars(tx) : new Map();

  function sharedFaults({ stored, settings }: Change, name: string): TimingFaults {
    const shared = schedules.get(name);
    if (!shared) return { schedule: unknownName("shared schedule", name, schedules.keys()) };
    // An export, or a reply that is sent back, repeats the values that it has.
    const own = SHARED_KEYS.filter(
      (key) => key in shared && ![shared[key], (stored ?? UNSET)[key]].includes(settings[key]),
    );
    const message = `is set by the shared schedule "${name}". Leave it out, or remove the schedule`;
    if (own.length > 0) return Object.fromEntries(own.map((key) => [key, message]));
    return "calendar" in shared ? {} : ownFaults({ stored, settings: { ...settings, ...shared } });
  }

  function ownFaults({ stored, settings }: Change): TimingFaults {
    if (settings.cron === "" && !stored)
      return { cron: "is needed, unless `schedule` names a shared schedule" };
    const faults = newScheduleFaults(settings, stored);
    const isKept = SHARED_KEYS.every((key) => stored?.[key] === settings[key]);
    return isKept || faults.cron || faults.timezone ? faults : calendarFaults(settings, calendars);
  }

  return (change) => {
    const { schedule } = change.settings;
    const faults = schedule === null ? ownFaults(change) : sharedFaults(change, schedule);
    const settings = { ...change.settings, ...(schedule === null ? {} : schedules.get(schedule)) };
    const endAt = faults.timezone ? undefined : endFault(settings);
    return { settings, faults: endAt ? { ...faults, endAt } : faults };
  };
}
