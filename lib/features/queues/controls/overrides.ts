import type { Queryable } from "../../../../db/connection";
import { readEntries } from "../../../config/catalogue";
import { readOverrides, type Override } from "../../../config/overrides";
import { settingsOf, type Entry } from "../../../config/settings";
import { CONTROLS, type Control, type ControlKind } from "../../../model/config/controls";
import { configuredValue } from "../../../server/change-controls";
import { eventOverrides, withOverrides } from "../../events";
import type { EventSetting } from "../../events/model/config";
import type { OverrideView } from "../model/controls";

function describe(override: Override, kind: OverrideView["kind"], configured: unknown): OverrideView {
  const { name, setting, value, changedBy: by, changedAt } = override;
  return { kind, name, setting, value, configured, by, at: changedAt.toISOString() } as OverrideView;
}

function fromControl(override: Override, entries: readonly Entry[]): OverrideView[] {
  const entry = entries.find(({ kind, name }) => kind === override.kind && name === override.name);
  const controls: readonly Control[] =
    Object.entries(CONTROLS).find(([kind]) => kind === override.kind)?.[1] ?? [];
  const setting = controls.find((each) => each === override.setting);
  return entry && setting
    ? [describe(override, entry.kind as ControlKind, configuredValue(entry, setting))]
    : [];
}

/** Every setting that overrides the config. A pause is not one: no config can say it. */
export async function getOverrides(sql: Queryable): Promise<OverrideView[]> {
  const [entries, overrides] = await Promise.all([readEntries(sql), readOverrides(sql)]);
  const events = withOverrides(settingsOf(entries, []).engine.events, []);
  return [
    ...overrides.flatMap((override) => fromControl(override, entries)),
    ...eventOverrides(overrides).map((override) =>
      describe(override, "events", events[override.setting as EventSetting]),
    ),
  ];
}
