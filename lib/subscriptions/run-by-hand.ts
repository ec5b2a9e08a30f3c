import { transaction, type Queryable } from "../../db/connection";
import { notify } from "../../db/notifications";
import type { StartedDelivery } from "../model/api/deliveries";
import type { Backfill } from "../model/api/subscriptions";
import { occurrencesOf, type Schedule } from "../model/cron";
import { SignalboxError } from "../model/errors";
import { databaseTime } from "./record-occurrences";
import { rerunDeliveries, RERUNNABLE_STATES } from "./rerun-deliveries";
import { startDeliveries, startNextInTurn } from "./start-deliveries";
import { noSuchSubscription } from "./stored-subscription";

export const MAX_BACKFILL = 10_000;
// Finding that many takes seconds, in which the process would serve nobody and the transaction be ended as idle.
const OCCURRENCES_PER_STEP = 200;

async function lockSchedule(tx: Queryable, id: string): Promise<Schedule> {
  const [schedule] = await tx<Schedule[]>`
    select cron, timezone from signalbox.subscription where id = ${id}::bigint for no key update`;
  if (!schedule) throw noSuchSubscription(id);
  return schedule;
}

async function insertDeliveries(
  tx: Queryable,
  id: string,
  times: Date[],
  origin: "run-now" | "backfill",
): Promise<string[]> {
  const inserted = await tx<{ id: string }[]>`
    insert into signalbox.delivery (subscription_id, name, due_at, late_at, origin, state, in_turn)
    select s.id, s.name, due_at, now() + s.deadline_ms * interval '1 millisecond',
           ${origin}::text, 'pending', ${origin === "backfill"}::boolean
    from signalbox.subscription s, unnest(${times.map((time) => time.toISOString())}::timestamptz[]) due_at
    where s.id = ${id}::bigint
    on conflict (subscription_id, due_at) do nothing
    returning id`;
  await notify(tx, "changes");
  return inserted.map((row) => row.id);
}

/** One extra delivery, due now. The schedule is unaffected, and may be paused. */
export function runNow(sql: Queryable, id: string): Promise<StartedDelivery> {
  return transaction(sql, async (tx) => {
    await lockSchedule(tx, id);
    for (;;) {
      const now = await databaseTime(tx);
      // Whole seconds belong to the schedule's own occurrences.
      if (now.getMilliseconds() === 0) continue;
      const [started] = await startDeliveries(tx, await insertDeliveries(tx, id, [now], "run-now"));
      if (started) return started;
    }
  });
}

async function occurrencesBetween(tx: Queryable, schedule: Schedule, from: Date, to: Date): Promise<Date[]> {
  const next = occurrencesOf(schedule);
  const times: Date[] = [];
  for (let at = next(new Date(from.getTime() - 1)); at && at < to; at = next(at)) {
    if (times.push(at) % OCCURRENCES_PER_STEP === 0) await tx`select`;
    if (times.length <= MAX_BACKFILL) continue;
    const message = `The range holds more than the limit of ${MAX_BACKFILL} occurrences. Choose a shorter one.`;
    throw new SignalboxError("invalid", message);
  }
  return times;
}

/** Delivers the occurrences from `from` up to but not including `to`. Those in the future are left to the schedule. */
export function backfill(
  sql: Queryable,
  id: string,
  { from, to, dryRun = false }: { from: Date; to: Date; dryRun?: boolean },
): Promise<Backfill> {
  return transaction(sql, async (tx) => {
    const schedule = await lockSchedule(tx, id);
    const now = await databaseTime(tx);
    if (from >= to) throw new SignalboxError("invalid", "to: must be later than from");
    if (from > now)
      throw new SignalboxError("invalid", "from: is in the future, and a backfill is for the past");
    const times = await occurrencesBetween(tx, schedule, from, to < now ? to : now);
    const recorded = await tx<{ id: string; undelivered: boolean }[]>`
      select id, state = any(${RERUNNABLE_STATES}::text[]) as undelivered from signalbox.delivery
      where subscription_id = ${id}::bigint
        and due_at = any(${times.map((time) => time.toISOString())}::timestamptz[])`;
    const undelivered = recorded.filter((row) => row.undelivered).map((row) => row.id);

    if (!dryRun) {
      await insertDeliveries(tx, id, times, "backfill");
      await startNextInTurn(tx);
      await rerunDeliveries(tx, undelivered);
    }
    return {
      total: times.length,
      created: times.length - recorded.length,
      rerun: undelivered.length,
      kept: recorded.length - undelivered.length,
    };
  });
}
