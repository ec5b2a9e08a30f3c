import { eq, sql as raw } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { sharedSchedule as shared } from "../../../../db/schema/calendars";
import { SignalboxError } from "../../../model/errors";
import { pick } from "../../../model/pick";
import { counted, listed } from "../../../model/text/words";
import { changeBetween } from "../../../server/audit/write-audit";
import { refuseStaleEdit } from "../../../server/refuse-stale-edit";
import type { Call } from "../../../server/route";
import { asWriter, calendarFaults, readCalendars, refuseFaults } from "../../subscriptions";
import { applyChange } from "../apply-change";
import type { ChangeReceipt, ChangeRequest } from "../model/change";
import {
  decidedBy,
  hasDaysOff,
  SHARED_KEYS,
  type SharedSchedule,
  type SharedScheduleEdit,
  type SharedScheduleInput,
  type SharedTiming,
} from "../model/shared-schedule";
import { tellRetimed, tellSwitched } from "../receipts";
import { getSharedSchedule } from "./read-shared";

type Named<Body = unknown> = Call<{ name: string }, unknown, Body>;

async function checkCalendar(tx: Queryable, timing: SharedTiming): Promise<void> {
  if (timing.calendar !== null) refuseFaults(calendarFaults(timing, await readCalendars(tx)));
}

/** Or they would be lost. */
async function refuseOwnDaysOff(
  tx: Queryable,
  name: string,
  { calendar, onHoliday }: SharedTiming,
): Promise<void> {
  const own = await tx<{ name: string }[]>`
    select name from signalbox.subscription
    where schedule = ${name}::text and (calendar is not null or on_holiday <> 'skip')
      and (calendar, on_holiday) is distinct from (${calendar}::text, ${onHoliday}::text)
    order by name`;
  if (own.length === 0) return;
  const names = listed(own.map((each) => each.name));
  throw new SignalboxError(
    "conflict",
    `This would replace the calendar and onHoliday of ${counted(own.length, "subscription")} (${names}). Clear those first.`,
  );
}

export function createSharedSchedule(
  call: Call<unknown, unknown, SharedScheduleInput>,
): Promise<SharedSchedule> {
  const { sql, body, actor, audit } = call;
  return asWriter(sql, async (tx) => {
    await checkCalendar(tx, body);
    if ((await orm(tx).$count(shared, eq(shared.name, body.name))) > 0)
      throw new SignalboxError("conflict", `name: a shared schedule is already named "${body.name}"`);
    await orm(tx)
      .insert(shared)
      .values({ ...body, updatedBy: actor });
    await audit(tx, { target: body.name, after: pick(body, SHARED_KEYS) });
    return getSharedSchedule(tx, body.name);
  });
}

export function editSharedSchedule(call: Named<SharedScheduleEdit>): Promise<ChangeReceipt> {
  const { params, body, actor } = call;
  return applyChange(call, body, async (tx) => {
    const stored = await getSharedSchedule(tx, params.name);
    const before = pick(stored, SHARED_KEYS);
    const { cron = before.cron, timezone = before.timezone } = body;
    const { calendar = before.calendar, onHoliday = before.onHoliday } = body;
    const timing = { cron, timezone, calendar, onHoliday };
    refuseStaleEdit(
      body.expected,
      SHARED_KEYS.map((field) => ({
        field,
        before: before[field],
        after: timing[field],
        by: stored.updatedBy,
        shown: before[field] === null ? "none" : `"${before[field]}"`,
      })),
    );
    await checkCalendar(tx, timing);
    if (hasDaysOff(timing) && !hasDaysOff(before)) await refuseOwnDaysOff(tx, stored.name, timing);
    return {
      // Days off that it gives up leave its subscriptions too.
      retiming: { schedule: stored.name, timing: hasDaysOff(before) ? timing : decidedBy(timing) },
      intent: { schedule: stored.name, timing, replaces: before },
      tell: tellRetimed,
      note: changeBetween(before, timing),
      store: () =>
        orm(tx)
          .update(shared)
          .set({ ...timing, updatedAt: raw`now()`, updatedBy: actor })
          .where(eq(shared.name, stored.name)),
    };
  });
}

export function switchSharedSchedule(
  call: Named<ChangeRequest>,
  verb: "pause" | "resume",
): Promise<ChangeReceipt> {
  const { params, body, actor } = call;
  return applyChange(call, body, async (tx) => {
    const stored = await getSharedSchedule(tx, params.name);
    const paused = verb === "pause";
    const pause = paused
      ? { pausedAt: raw`coalesce(paused_at, now())`, pausedBy: stored.pause?.by ?? actor }
      : { pausedAt: null, pausedBy: null };
    return {
      retiming: { schedule: stored.name, paused },
      intent: { schedule: stored.name, verb, replaces: stored.pause },
      tell: (retimed, tense) => tellSwitched(verb, retimed, tense),
      store: () => orm(tx).update(shared).set(pause).where(eq(shared.name, stored.name)),
    };
  });
}

export function deleteSharedSchedule({ sql, params, audit }: Named): Promise<void> {
  return asWriter(sql, async (tx) => {
    const stored = await getSharedSchedule(tx, params.name);
    if (stored.subscriptions > 0) {
      const message = `"${stored.name}" is used by ${counted(stored.subscriptions, "subscription")}. Give them another schedule first.`;
      throw new SignalboxError("conflict", message);
    }
    await orm(tx).delete(shared).where(eq(shared.name, stored.name));
    await audit(tx, { before: pick(stored, SHARED_KEYS) });
  });
}
