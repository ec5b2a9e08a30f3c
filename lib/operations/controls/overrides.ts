import type { Queryable } from "../../../db/connection";
import { readEntries } from "../../config/catalogue";
import { readOverrides } from "../../config/overrides";
import type { Entry } from "../../config/settings";
import type { OverrideView } from "../../model/api/controls";
import { CONTROLS, type Control, type ControlValue } from "../../model/controls";

export function configuredValue({ settings }: Entry, setting: Control): ControlValue {
  return (settings as Partial<Record<Control, ControlValue>>)[setting] ?? null;
}

/** Every setting that overrides the config. A pause is not one: no config can say it. */
export async function getOverrides(sql: Queryable): Promise<OverrideView[]> {
  const [entries, overrides] = await Promise.all([readEntries(sql), readOverrides(sql)]);
  return overrides.flatMap(({ kind, name, setting: stored, value, changedBy, changedAt }) => {
    const entry = entries.find((each) => each.kind === kind && each.name === name);
    const controls: readonly Control[] = Object.entries(CONTROLS).find(([of]) => of === kind)?.[1] ?? [];
    const setting = controls.find((each) => each === stored);
    if (!entry || !setting) return [];
    return {
      kind: kind as OverrideView["kind"],
      name,
      setting,
      value: value as ControlValue,
      configured: configuredValue(entry, setting),
      by: changedBy,
      at: changedAt.toISOString(),
    };
  });
}
