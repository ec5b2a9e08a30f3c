import { transaction, type Queryable } from "../../db/connection";
import type { ScheduleDefinition } from "../model/config-deliveries";
import { applyPatch, deleteRows } from "./save-subscription";
import { readStored, takeWritersTurn, writeSubscriptions } from "./stored-subscription";

/** A schedule that no node has had in its config for this long is deleted. */
export const UNDECLARED_FOR_MS = 5 * 60_000;

/** Says that a running node still has these schedules. */
export async function renewSchedules(sql: Queryable, names: readonly string[]): Promise<void> {
  if (names.length === 0) return;
  await sql`
    update signalbox.subscription set declared_at = now() where id in (
      select id from signalbox.subscription where declared and name = any(${names}::text[])
      for no key update skip locked)`;
}

/** Stores the config's schedules. An operator's pause outlives it. */
export async function publishSchedules(
  sql: Queryable,
  schedules: readonly ScheduleDefinition[],
): Promise<void> {
  if (schedules.length === 0) return;
  const names = schedules.map(({ name }) => name);
  await transaction(sql, async (tx) => {
    await takeWritersTurn(tx);
    const rows = await readStored(tx, { names, declared: true });
    const changes = schedules.map(({ payload, ...schedule }) => {
      const stored = rows.find(({ name }) => name === schedule.name);
      return { stored, settings: applyPatch(stored, { ...schedule, params: payload }) };
    });
    await writeSubscriptions(tx, changes, { actor: "config", declared: true });
    await renewSchedules(tx, names);
  });
}

/** No node removes a schedule just because its own config lacks it: it may be the older one in a deploy. */
export async function removeUndeclaredSchedules(sql: Queryable): Promise<void> {
  await transaction(sql, async (tx) => {
    const stale = await tx<{ id: string }[]>`
      select id from signalbox.subscription
      where declared and declared_at < now() - ${UNDECLARED_FOR_MS}::integer * interval '1 millisecond'
      for update skip locked`;
    if (stale.length > 0)
      await deleteRows(
        tx,
        stale.map(({ id }) => id),
      );
  });
}
