import type { Queryable } from "../../../../db/connection";
import { SignalboxError } from "../../../model/errors";
import { readRedactor } from "../../../server/redaction/read-redactor";
import type { SubscriptionPatch } from "../model/input";
import { refuseUnownable } from "../ownership/analyst-rules";
import { readTimingCheck, refuseFaults } from "../saving/check-timing";
import { applyPatch } from "../saving/save-subscription";
import type { Settings } from "../saving/stored-subscription";
import { realForEach, realParams, refuseUnknownTask } from "./edit-subscription";

/** What a form holds, laid over what is stored, for a route that runs it. It throws if the caller may not. */
export async function unsavedSettings(
  sql: Queryable,
  patch: SubscriptionPatch,
  stored?: Settings,
): Promise<Settings> {
  const redactor = await readRedactor(sql);
  const params = realParams(redactor, patch.params, stored?.params);
  const forEach = patch.forEach && realForEach(redactor, patch.forEach, stored?.forEach);
  const settings = applyPatch(stored, { ...patch, params, forEach });
  if (!settings.task) throw new SignalboxError("invalid", "task: is missing");
  await refuseUnownable(sql, settings);
  await refuseUnknownTask(sql, settings.task);
  // Relative dates count in the zone of its shared schedule.
  const timed = (await readTimingCheck(sql, [settings]))({ stored: undefined, settings });
  if (timed.faults.schedule) refuseFaults({ schedule: timed.faults.schedule });
  return timed.settings;
}
