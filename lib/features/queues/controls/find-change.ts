import type { Override, OverrideKey } from "../../../config/overrides";
import type { Change } from "../../../model/api/common";

/** Who overrode a setting and when, or null if the config's value stands. */
export function findChange(
  overrides: readonly Override[],
  { kind, name, setting }: OverrideKey,
): Change | null {
  const found = overrides.find(
    (each) => each.kind === kind && each.name === name && each.setting === setting,
  );
  return found ? { by: found.changedBy, at: found.changedAt.toISOString() } : null;
}
