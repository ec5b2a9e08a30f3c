import { eq } from "drizzle-orm";
import { transaction, type Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { orm } from "../../../../db/orm";
import { subscription as s } from "../../../../db/schema/subscriptions";
import { RUNS_DEPLOY } from "../../../config/deploys";
import { nextOccurrence } from "../model/cron/cron";
import { readTiming, TIMING_COLUMNS, type StoredTiming } from "../scheduling/read-timing";

/** After this long on no node, a schedule no longer falls due: if it comes back, it has nothing to catch up on. */
export const UNDECLARED_FOR_MS = 5 * 60_000;
const DEPLOY_TAKES_MS = 10 * 60_000;

/**
 * SQL for whether a row of `subscription` is one of the config's schedules, and no live node has it. That is normal
 * while no node runs, and until the latest deploy has reached one. A node of an earlier release lists no schedules,
 * but keeps renewing those that it has.
 */
export const IS_DROPPED = `(subscription.declared and not exists (
    select from signalbox.node n where n.lease_until > now() and coalesce(
      n.declares -> 'schedules' ? subscription.name, subscription.declared_at > now() - interval '${UNDECLARED_FOR_MS} ms'))
  and (subscription.dropped_at is not null or exists (
    select from signalbox.node n, (select * from signalbox.deploy order by id desc limit 1) d
    where n.lease_until > now() and (${RUNS_DEPLOY} or d.at < now() - interval '${DEPLOY_TAKES_MS} ms'))))`;

/** Writes the audit row of each schedule that has left the config, once. */
export async function noteDroppedSchedules(sql: Queryable): Promise<void> {
  const { count } = await sql`
    with dropped as (
      update signalbox.subscription set dropped_at = now() where id in (
        select id from signalbox.subscription where dropped_at is null and ${sql.unsafe(IS_DROPPED)}
        for no key update skip locked)
      returning id, name)
    insert into signalbox.audit (actor, action, target, detail)
    select 'config', 'subscription.drop', id::text, json_build_object(
      'name', name, 'message', 'No live node has this schedule in its config. It stays until someone removes it.')
    from dropped`;
  if (count > 0) await notify(sql, "changes");
}

export async function stopDroppedSchedules(sql: Queryable): Promise<void> {
  await sql`
    update signalbox.subscription set next_due_at = null where id in (
      select id from signalbox.subscription
      where dropped_at is not null and next_due_at is not null
        and declared_at < now() - ${UNDECLARED_FOR_MS}::integer * interval '1 millisecond'
      for no key update skip locked)`;
}

/** Takes the flag off schedules that a node has again. One that had stopped goes on from now, unless it is paused. */
export function reinstateSchedules(sql: Queryable, ids: readonly string[]): Promise<void> {
  return transaction(sql, async (tx) => {
    const back = await tx<(StoredTiming & { id: string; stopped: boolean; now: Date })[]>`
      with back as (
        update signalbox.subscription set dropped_at = null
        where id = any(${ids}::bigint[]) and dropped_at is not null returning *
      ), audited as (
        insert into signalbox.audit (actor, action, target, detail)
        select 'config', 'subscription.reinstate', id::text, json_build_object('name', name) from back
      )
      select id, ${tx.unsafe(TIMING_COLUMNS)}, num_nonnulls(next_due_at, paused_at, problem) = 0 as stopped, now() from back`;
    for (const { id, now, ...schedule } of back.filter(({ stopped }) => stopped)) {
      await orm(tx)
        .update(s)
        .set({ nextDueAt: nextOccurrence(await readTiming(tx, schedule), now) })
        .where(eq(s.id, id));
    }
    await notify(tx, "schedules");
  });
}
