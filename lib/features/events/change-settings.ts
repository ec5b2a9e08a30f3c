import type { Queryable } from "../../../db/connection";
import { clearOverride, setOverride } from "../../config/overrides";
import { changeBetween } from "../../server/audit/write-audit";
import type { Call } from "../../server/route";
import { EVENTS_OVERRIDE, readEventSettings } from "./event-settings";
import type { EventSettingsPatch } from "./model/api";
import { EVENT_SETTINGS } from "./model/config";

/** Overrides settings for every collector and mover. Null goes back to the config's value. */
export async function changeEventSettings(
  tx: Queryable,
  patch: EventSettingsPatch,
  actor: string,
): Promise<void> {
  for (const setting of EVENT_SETTINGS) {
    const [key, value] = [{ ...EVENTS_OVERRIDE, setting }, patch[setting]];
    if (value === null) await clearOverride(tx, key);
    else if (value !== undefined) await setOverride(tx, key, value, actor);
  }
}

/** As `changeEventSettings`, with an audit row of what differs afterwards. */
export async function changeAndAudit(
  { sql, actor, audit }: Pick<Call, "actor" | "audit"> & { sql: Queryable },
  patch: EventSettingsPatch,
  detail = {},
): Promise<void> {
  const before = await readEventSettings(sql);
  await changeEventSettings(sql, patch, actor);
  const change = changeBetween(before, await readEventSettings(sql));
  await audit(sql, { action: "event.change-settings", detail, ...change });
}
