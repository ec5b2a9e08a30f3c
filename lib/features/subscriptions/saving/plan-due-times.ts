import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { sharedSchedule } from "../../../../db/schema/calendars";
import type { subscription } from "../../../../db/schema/subscriptions";
import { anyOf } from "../any-of";
import { nextOccurrence } from "../model/cron/cron";
import { keepDays } from "../model/cron/run-days";
import type { KeptDays } from "../model/cron/timing";
import { readCalendars, withCalendar, type StoredTiming } from "../scheduling/read-timing";
import { recordAllDue } from "../scheduling/record-occurrences";

type Timed = Omit<StoredTiming, "keptDays"> & { schedule: string | null; paused: boolean };

/** Of a change to a subscription, what decides when it runs. */
interface TimedChange {
  stored:
    | (Timed & Pick<typeof subscription.$inferSelect, "id" | "problem" | "keptDays" | "pausedWithSchedule">)
    | undefined;
  settings: Timed;
}

/** What a change does to when a subscription runs. */
export interface DueTime {
  /** Who has paused it or its shared schedule, if that is so afterwards. */
  pausedBy: string | null;
  pausedWithSchedule: boolean;
  /** Set if it stops or starts running. */
  switchedTo?: "paused" | "running";
  /** If not, its next due time stays. */
  reschedule: boolean;
  nextDueAt: Date | null;
  keptDays: KeptDays | null;
}

const DECIDING = ["cron", "timezone", "calendar", "onHoliday", "startAt", "endAt"] as const;

/** Who has paused each of these changes' shared schedules. */
async function readPauses(
  tx: Queryable,
  changes: readonly TimedChange[],
): Promise<Map<string | null, string | null>> {
  const names = [...new Set(changes.flatMap(({ settings }) => settings.schedule ?? []))];
  if (names.length === 0) return new Map();
  const rows = await orm(tx).select().from(sharedSchedule).where(anyOf(sharedSchedule.name, names));
  return new Map(rows.map(({ name, pausedBy }) => [name, pausedBy]));
}

/** Adds its due time to each change. Those that get a new one are locked, and what they have due is recorded. */
export async function planDueTimes<Change extends TimedChange>(
  tx: Queryable,
  changes: readonly Change[],
  actor: string,
): Promise<(Change & { due: DueTime })[]> {
  const pauses = await readPauses(tx, changes);
  const planned = changes.map((change) => {
    const { stored, settings } = change;
    const pausedBy = settings.paused ? actor : (pauses.get(settings.schedule) ?? null);
    const switches = stored && (stored.paused || stored.pausedWithSchedule) !== (pausedBy !== null);
    const due: DueTime = {
      pausedBy,
      pausedWithSchedule: pausedBy !== null && !settings.paused,
      switchedTo: switches ? (pausedBy === null ? "running" : "paused") : undefined,
      reschedule:
        !stored ||
        switches ||
        stored.problem !== null ||
        DECIDING.some((key) => stored[key] !== settings[key]),
      nextDueAt: null,
      keptDays: stored?.keptDays ?? null,
    };
    return { ...change, due };
  });

  const rescheduled = planned.filter(({ due }) => due.reschedule);
  const now = await recordAllDue(
    tx,
    rescheduled.flatMap(({ stored }) => stored?.id ?? []),
  );
  const calendars = await readCalendars(
    tx,
    rescheduled.flatMap(({ stored, settings }) => [settings, stored ?? settings]),
  );
  for (const { stored, settings, due } of rescheduled) {
    const after = withCalendar(settings, calendars);
    if (stored?.problem === null) due.keptDays = keepDays(withCalendar(stored, calendars), after, now);
    if (due.pausedBy === null) due.nextDueAt = nextOccurrence({ ...after, keptDays: due.keptDays }, now);
  }
  return planned;
}
