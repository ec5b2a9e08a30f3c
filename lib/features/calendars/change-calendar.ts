import { eq } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { calendar as c } from "../../../db/schema/calendars";
import { SignalboxError } from "../../model/errors";
import { counted, listed } from "../../model/text/words";
import { refuseStaleEdit } from "../../server/refuse-stale-edit";
import type { Call } from "../../server/route";
import { asWriter } from "../subscriptions";
import { applyChange } from "./apply-change";
import type { Calendar, CalendarEdit, CalendarInput } from "./model/calendar";
import type { ChangeReceipt } from "./model/change";
import { getCalendar } from "./read-calendars";
import { tellRetimed } from "./receipts";
import { auditedDays, retimingOf, storeCalendar } from "./store-calendar";

async function getEditable(tx: Queryable, name: string): Promise<Calendar> {
  const stored = await getCalendar(tx, name);
  if (stored.source !== "config") return stored;
  throw new SignalboxError("conflict", `"${name}" is one of the config's calendars. Change it there.`);
}

export function createCalendar({
  sql,
  body,
  actor,
  audit,
}: Call<unknown, unknown, CalendarInput>): Promise<Calendar> {
  return asWriter(sql, async (tx) => {
    if ((await orm(tx).$count(c, eq(c.name, body.name))) > 0)
      throw new SignalboxError("conflict", `name: a calendar is already named "${body.name}"`);
    await storeCalendar(tx, body, { actor, declared: false });
    await audit(tx, { target: body.name, ...auditedDays(undefined, body) });
    return getCalendar(tx, body.name);
  });
}

export function editCalendar(call: Call<{ name: string }, unknown, CalendarEdit>): Promise<ChangeReceipt> {
  const { params, body, actor } = call;
  return applyChange(call, body, async (tx) => {
    const stored = await getEditable(tx, params.name);
    const { weekend = stored.weekend, holidays = stored.holidays } = body;
    const by = stored.updatedBy;
    refuseStaleEdit(body.expected, [
      {
        field: "weekend",
        before: stored.weekend,
        after: weekend,
        by,
        shown: listed(stored.weekend, 7) || "none",
      },
      {
        field: "holidays",
        before: stored.holidays,
        after: holidays,
        by,
        shown: `a list of ${counted(stored.holidayCount, "day")}`,
      },
    ]);
    const given = { name: stored.name, weekend, holidays };
    return {
      retiming: retimingOf(given),
      intent: { calendar: given, replaces: [stored.weekend, stored.holidays] },
      tell: tellRetimed,
      note: auditedDays(stored, given),
      store: () => storeCalendar(tx, given, { actor, declared: false }),
    };
  });
}

export function deleteCalendar({ sql, params, audit }: Call<{ name: string }>): Promise<void> {
  return asWriter(sql, async (tx) => {
    const stored = await getEditable(tx, params.name);
    const users = [
      ...(stored.subscriptions > 0 ? [counted(stored.subscriptions, "subscription")] : []),
      ...(stored.sharedSchedules > 0 ? [counted(stored.sharedSchedules, "shared schedule")] : []),
    ];
    if (users.length > 0) {
      const message = `"${stored.name}" is used by ${listed(users)}. Give them another calendar first.`;
      throw new SignalboxError("conflict", message);
    }
    await orm(tx).delete(c).where(eq(c.name, stored.name));
    await audit(tx, auditedDays(stored, undefined));
  });
}
