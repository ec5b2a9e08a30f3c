import { transaction, type Queryable } from "../../../../db/connection";
import { readCatalogue } from "../../../config/catalogue";
import { lockOverrides } from "../../../config/overrides";
import { formatControl } from "../../../model/config/controls";
import { pick } from "../../../model/pick";
import { refuseStaleEdit } from "../../../server/refuse-stale-edit";
import type { Call } from "../../../server/route";
import { changeEventSettings } from "../change-settings";
import { consoleService } from "../console";
import { DEFAULT_EVENT_SETTINGS, eventOverrides, withOverrides } from "../event-settings";
import type { EventSettingsPatch, EventSettingsView } from "../model/api";
import { EVENT_SETTINGS, worstCase } from "../model/config";

export async function getEventSettings(sql: Queryable): Promise<EventSettingsView> {
  const { engine, overrides } = await readCatalogue(sql);
  const settings = withOverrides(engine.events, overrides);
  const changes = eventOverrides(overrides).map(
    ({ setting, changedBy, changedAt }) => [setting, { by: changedBy, at: changedAt.toISOString() }] as const,
  );
  return {
    settings,
    configured: engine.events ?? DEFAULT_EVENT_SETTINGS,
    changes: Object.fromEntries(changes),
    worstCase: worstCase(settings),
  };
}

export async function patchEventSettings(
  call: Call<unknown, unknown, EventSettingsPatch>,
): Promise<EventSettingsView> {
  const { sql, body, actor, audit, context } = call;
  const view = await transaction(sql, async (tx) => {
    await lockOverrides(tx);
    const { settings: before, configured, changes } = await getEventSettings(tx);
    const changed = EVENT_SETTINGS.filter((key) => body[key] !== undefined);
    refuseStaleEdit(
      body.expected,
      changed.map((field) => ({
        field,
        before: before[field],
        after: body[field] ?? configured[field],
        by: changes[field]?.by,
        shown: formatControl(before[field], field),
      })),
    );
    await changeEventSettings(tx, body, actor);
    const after = await getEventSettings(tx);
    await audit(tx, { before: pick(before, changed), after: pick(after.settings, changed) });
    return after;
  });
  await context.service(consoleService).sync();
  return view;
}
