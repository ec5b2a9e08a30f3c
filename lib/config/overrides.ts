import { and, eq } from "drizzle-orm";
import type { Queryable } from "../../db/connection";
import { takeLock } from "../../db/locks";
import { notify } from "../../db/notifications";
import { orm } from "../../db/orm";
import { override } from "../../db/schema/catalogue";
import type { Change } from "../model/api/common";

export type Override = typeof override.$inferSelect;
export type OverrideKey = Pick<Override, "kind" | "name" | "setting">;

/** Changes take turns, so that each audit row's "before" is the previous row's "after". */
export async function lockOverrides(tx: Queryable): Promise<void> {
  await takeLock(tx, "override");
}

/** The caller has checked `value` against the setting's schema. Every node obeys within a second. */
export async function setOverride(
  sql: Queryable,
  key: OverrideKey,
  value: unknown,
  actor: string,
): Promise<void> {
  await sql`
    insert into signalbox.override (kind, name, setting, value, changed_by)
    values (${key.kind}, ${key.name}, ${key.setting}, ${JSON.stringify(value)}::text::jsonb, ${actor})
    on conflict (kind, name, setting)
    do update set value = excluded.value, changed_by = excluded.changed_by, changed_at = now()`;
  await notify(sql, "settings");
}

/** Goes back to what the config says. */
export async function clearOverride(sql: Queryable, key: OverrideKey): Promise<void> {
  await orm(sql)
    .delete(override)
    .where(and(eq(override.kind, key.kind), eq(override.name, key.name), eq(override.setting, key.setting)));
  await notify(sql, "settings");
}

export function readOverrides(sql: Queryable): Promise<Override[]> {
  return orm(sql).select().from(override).orderBy(override.kind, override.name, override.setting);
}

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
