import type { Queryable } from "../../../../db/connection";
import type { ScheduleDefinition } from "../model/config";
import { reinstateSchedules } from "./dropped-schedules";
import { applyPatch } from "./save-subscription";
import { asWriter, readStored, writeSubscriptions } from "./stored-subscription";

/** Returns the ids of those that are flagged as dropped. */
async function markDeclared(sql: Queryable, names: readonly string[]): Promise<string[]> {
  const renewed = await sql<{ id: string; dropped: boolean }[]>`
    update signalbox.subscription set declared_at = now() where id in (
      select id from signalbox.subscription where declared and name = any(${names}::text[])
      for no key update skip locked)
    returning id, dropped_at is not null as dropped`;
  return renewed.flatMap(({ id, dropped }) => (dropped ? id : []));
}

/** Says that a running node still has these schedules. */
export async function renewSchedules(sql: Queryable, names: readonly string[]): Promise<void> {
  const back = names.length > 0 ? await markDeclared(sql, names) : [];
  if (back.length > 0) await reinstateSchedules(sql, back);
}

/** Stores the config's schedules. An operator's pause outlives it. */
export async function publishSchedules(
  sql: Queryable,
  schedules: readonly ScheduleDefinition[],
): Promise<void> {
  if (schedules.length === 0) return;
  const names = schedules.map(({ name }) => name);
  await asWriter(sql, async (tx) => {
    const rows = await readStored(tx, names, true);
    const changes = schedules.map(({ payload, ...schedule }) => {
      const stored = rows.find(({ name }) => name === schedule.name);
      return { stored, settings: applyPatch(stored, { ...schedule, params: payload }) };
    });
    await writeSubscriptions(tx, changes, { actor: "config", declared: true });
    // A flag stays until this node runs, or another node would put it back meanwhile.
    await markDeclared(tx, names);
  });
}
