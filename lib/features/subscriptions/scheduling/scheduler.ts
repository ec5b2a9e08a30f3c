import { transaction, type Queryable, type Sql } from "../../../../db/connection";
import { monotonic } from "../../../runtime/clock";
import { advanceBacklogs } from "../deliveries/start-deliveries";
import { databaseTime, recordOccurrences } from "./record-occurrences";

export const POLL_MS = 1000;
const SUBSCRIPTIONS_PER_BATCH = 1000;
/** How soon to look again at what another transaction holds, since its process may die. */
const CONTENDED_MS = 100;

/** Records one batch, and returns whether more is due. */
async function recordBatch(tx: Queryable, declared: readonly string[]): Promise<boolean> {
  // The latest due come first, so that those on time never wait behind another's backlog.
  const due = await tx<{ id: string }[]>`
    select id from signalbox.subscription
    where next_due_at <= now() and (not declared or name = any(${declared}::text[]))
    order by next_due_at desc limit ${SUBSCRIPTIONS_PER_BATCH}::integer
    for no key update skip locked`;
  const ids = due.map(({ id }) => id);
  const behind = ids.length > 0 && (await recordOccurrences(tx, ids, await databaseTime(tx)));
  await advanceBacklogs(tx);
  return behind || due.length === SUBSCRIPTIONS_PER_BATCH;
}

/** Two index probes, which is all that an idle node pays for any number of subscriptions. */
async function look(sql: Sql, declared: readonly string[]): Promise<{ dueInMs: number; backlog: boolean }> {
  const [{ dueInMs, backlog }] = await sql<[{ dueInMs: number | null; backlog: boolean }]>`
    select (select extract(epoch from next_due_at - clock_timestamp())::float8 * 1000 from signalbox.subscription
            where next_due_at is not null and (not declared or name = any(${declared}::text[]))
            order by next_due_at limit 1) as "dueInMs",
           (select true from signalbox.delivery where state = 'pending' and in_turn
            order by subscription_id limit 1) is not null as backlog`;
  return { dueInMs: dueInMs ?? Infinity, backlog };
}

/**
 * Records what is due, and returns the milliseconds until it should run again. Of the config's schedules it
 * runs only those in `declared`, so one that is taken out of the config stops with the last node that had it.
 */
export async function runSchedules(
  sql: Sql,
  declared: readonly string[] = [],
  lookAhead?: (dueInMs: number) => Promise<void>,
): Promise<number> {
  let state = await look(sql, declared);
  if (state.dueInMs <= 0 || state.backlog) {
    if (await transaction(sql, (tx) => recordBatch(tx, declared))) return 0;
    state = await look(sql, declared);
  }
  if (state.dueInMs <= 0) return CONTENDED_MS;
  const dueAt = monotonic() + state.dueInMs;
  await lookAhead?.(state.dueInMs);
  return Math.max(0, Math.min(Math.ceil(dueAt - monotonic()), POLL_MS));
}
