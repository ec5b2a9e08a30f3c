import { isDeepStrictEqual } from "node:util";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { calendar as c } from "../../../db/schema/calendars";
import { sentences } from "../../model/text/effects";
import { writeAudit } from "../../server/audit/write-audit";
import { asWriter, retime } from "../subscriptions";
import type { CalendarInput } from "./model/calendar";
import { tellRetimed } from "./receipts";
import { auditedDays, retimingOf, storeCalendar } from "./store-calendar";

const ACTOR = "config";

/** Stores the config's calendars, and reschedules what uses them. One that has left the config stays as it is. */
export async function publishCalendars(sql: Queryable, calendars: readonly CalendarInput[]): Promise<void> {
  if (calendars.length === 0) return;
  await asWriter(sql, async (tx) => {
    const rows = await orm(tx).select().from(c);
    for (const given of calendars) {
      const stored = rows.find(({ name }) => name === given.name);
      if (
        stored?.declared &&
        isDeepStrictEqual([stored.weekend, stored.holidays], [given.weekend, given.holidays])
      )
        continue;
      const retimed = stored && (await retime(tx, retimingOf(given), ACTOR));
      await storeCalendar(tx, given, { actor: ACTOR, declared: true });
      if (!retimed) continue;
      const message = sentences(
        !stored.declared && `The config has taken over the calendar that ${stored.updatedBy} saved`,
        tellRetimed(retimed, "done"),
      );
      const note = { target: given.name, detail: { message }, ...auditedDays(stored, given) };
      await writeAudit(tx, { actor: ACTOR, action: "calendar.update", ...note });
    }
  });
}
