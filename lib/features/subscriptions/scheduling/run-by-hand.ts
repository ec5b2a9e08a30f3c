import { eq } from "drizzle-orm";
import { transaction, type Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { orm } from "../../../../db/orm";
import { subscription as s } from "../../../../db/schema/subscriptions";
import { pick } from "../../../model/pick";
import { startDeliveries } from "../deliveries/start-deliveries";
import { movedFrom } from "../model/cron/cron";
import type { Timing } from "../model/cron/timing";
import type { StartedDelivery } from "../model/deliveries";
import { noSuchSubscription } from "../saving/stored-subscription";
import { readTiming, timingColumns } from "./read-timing";
import { databaseTime } from "./record-occurrences";

export type Scheduled = Pick<typeof s.$inferSelect, "id" | "name" | "createdAt"> & Timing;

export async function readSchedule(tx: Queryable, id: string, { lock = false }): Promise<Scheduled> {
  const columns = { ...pick(s, ["id", "name", "createdAt"]), ...timingColumns };
  const query = orm(tx).select(columns).from(s).where(eq(s.id, id));
  const [found] = await (lock ? query.for("no key update") : query);
  if (!found) throw noSuchSubscription(id);
  return readTiming(tx, found);
}

/** Records deliveries that an operator has asked for, and returns the ids of those whose time had none. */
export async function insertDeliveries(
  tx: Queryable,
  schedule: Scheduled,
  times: Date[],
  origin: "run-now" | "backfill",
): Promise<string[]> {
  const moved = times.map((at) => (origin === "backfill" && movedFrom(schedule, at)?.toISOString()) || null);
  const inserted = await tx<{ id: string }[]>`
    insert into signalbox.delivery (subscription_id, name, due_at, moved_from, late_at, origin, state, in_turn, created_at)
    select s.id, s.name, due_at, moved_from, now() + s.deadline_ms * interval '1 millisecond',
           ${origin}::text, 'pending', ${origin === "backfill"}::boolean, clock_timestamp()
    from signalbox.subscription s,
      unnest(${times.map((time) => time.toISOString())}::timestamptz[], ${moved}::timestamptz[]) o(due_at, moved_from)
    where s.id = ${schedule.id}::bigint
    on conflict (subscription_id, due_at, row_number) do nothing
    returning id`;
  await notify(tx, "changes");
  return inserted.map((row) => row.id);
}

/** One extra delivery, due now. The schedule is unaffected, and may be paused. */
export function runNow(sql: Queryable, id: string): Promise<StartedDelivery> {
  return transaction(sql, async (tx) => {
    const schedule = await readSchedule(tx, id, { lock: true });
    for (;;) {
      const now = await databaseTime(tx);
      // Whole seconds belong to the schedule's own occurrences.
      if (now.getMilliseconds() === 0) continue;
      const [started] = await startDeliveries(tx, await insertDeliveries(tx, schedule, [now], "run-now"));
      if (started) return started;
    }
  });
}
