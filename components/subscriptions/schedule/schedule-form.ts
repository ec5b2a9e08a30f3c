import { SHARED_KEYS } from "@/lib/features/calendars/model/shared-schedule";
import type { Subscription } from "@/lib/features/subscriptions/model/subscriptions";

const DAY_OFF_KEYS = ["calendar", "onHoliday"] as const;
const OWN_KEYS = ["schedule", "startAt", "endAt"] as const;

/** As typed. An empty text stands for null. */
export type TimingValues = Record<(typeof SHARED_KEYS)[number], string>;
export type ScheduleValues = TimingValues & Record<(typeof OWN_KEYS)[number], string>;

export function toTimingValues(stored?: Pick<Subscription, keyof TimingValues>): TimingValues {
  return {
    cron: stored?.cron ?? "30 8 * * MON",
    timezone: stored?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
    calendar: stored?.calendar ?? "",
    onHoliday: stored?.onHoliday ?? "skip",
  };
}

export function toScheduleValues(stored: Subscription | undefined): ScheduleValues {
  return {
    ...toTimingValues(stored),
    schedule: stored?.schedule ?? "",
    startAt: stored?.startAt ?? "",
    endAt: stored?.endAt ?? "",
  };
}

/** These fields as the API takes them. */
export function readTiming<Key extends keyof ScheduleValues>(
  form: Record<Key, string>,
  keys: readonly Key[],
): Record<string, string | null> {
  const isRequired = (key: Key): boolean => key === "cron" || key === "timezone";
  return Object.fromEntries(keys.map((key) => [key, form[key] || (isRequired(key) ? "" : null)]));
}

/** The schedule's part of a request. An edit sends what differs from `before`, and all of it when it leaves a shared schedule. */
export function readSchedule(form: ScheduleValues, before?: ScheduleValues): Record<string, string | null> {
  const edited = (key: keyof ScheduleValues): boolean => form[key] !== before?.[key];
  const timing = form.schedule
    ? DAY_OFF_KEYS.filter(edited)
    : SHARED_KEYS.filter((key) => edited(key) || edited("schedule"));
  return readTiming(form, [...timing, ...OWN_KEYS.filter(edited)]);
}

/** The query of a preview. */
export function withoutBlanks(fields: Record<string, string | null>): Record<string, string> {
  return Object.fromEntries(Object.entries(fields).flatMap(([key, value]) => (value ? [[key, value]] : [])));
}
