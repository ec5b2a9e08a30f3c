import type { Queryable } from "../../../db/connection";
import { clearOverride, setOverride } from "../../config/overrides";
import { EVENTS_OVERRIDE } from "./event-settings";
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
