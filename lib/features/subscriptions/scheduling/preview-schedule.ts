import { eq } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { sharedSchedule } from "../../../../db/schema/calendars";
import { sentences } from "../../../model/text/effects";
import { wallClock } from "../../../model/text/wall-clock";
import { tellRunOut } from "../../calendars/model/days";
import { movedFrom, nextOccurrences } from "../model/cron/cron";
import type { Timing } from "../model/cron/timing";
import type { Preview, PreviewQuery } from "../model/subscriptions";
import { readTimingCheck, refuseFaults } from "../saving/check-timing";
import { applyPatch } from "../saving/save-subscription";
import { offsetWithin } from "../saving/stored-subscription";
import { describeTiming } from "./describe-timing";
import { readTiming } from "./read-timing";
import { databaseTime } from "./record-occurrences";

function runsOut({ calendar, timezone }: Timing, last: Date | undefined): string | undefined {
  if (!last || !calendar?.name || !calendar.knownUntil) return undefined;
  const isPast = wallClock(last, timezone).date > calendar.knownUntil;
  return isPast ? tellRunOut(calendar.name, calendar.knownUntil) : undefined;
}

async function isPaused(sql: Queryable, name: string): Promise<boolean> {
  const [found] = await orm(sql).select().from(sharedSchedule).where(eq(sharedSchedule.name, name));
  return Boolean(found?.pausedAt);
}

/** The runs that a new subscription with these settings would have. */
export async function previewSchedule(sql: Queryable, query: PreviewQuery): Promise<Preview> {
  const { name, spread, after, count, ...keys } = query;
  const given = applyPatch(undefined, keys);
  const { settings, faults } = (await readTimingCheck(sql, [given]))({ stored: undefined, settings: given });
  refuseFaults(faults);
  const timing = await readTiming(sql, settings);
  const due = nextOccurrences(timing, after ?? (await databaseTime(sql)), count);
  const offset = name === undefined ? 0 : offsetWithin(spread, name);
  const startOf = (at: Date): string => new Date(at.getTime() + offset).toISOString();
  const moved = due.flatMap((at) => {
    const from = movedFrom(timing, at);
    return from ? { at: startOf(at), from: from.toISOString() } : [];
  });
  const warning = sentences(
    keys.schedule &&
      (await isPaused(sql, keys.schedule)) &&
      "This shared schedule is paused, so nothing runs until it is resumed",
    runsOut(timing, due.at(-1)),
  );
  return {
    description: describeTiming(settings),
    next: due.map(startOf),
    ...(moved.length > 0 && { moved }),
    ...(warning && { warning }),
  };
}
