import type { Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";

/**
 * Asks their nodes to give claimed jobs back, to be held for their rule. With `interrupt` that goes for one that has
 * started too, at no cost of a retry. The request is a cancel or a kill, marked so that it does not end the job.
 * The caller has locked the jobs.
 */
export async function holdClaimed(
  tx: Queryable,
  ids: readonly string[],
  actor: string,
  { interrupt }: { interrupt: boolean },
): Promise<void> {
  await tx`
    update signalbox.live_job set stop = ${interrupt ? "kill" : "cancel"}, stop_by = ${actor}, stop_holds = true
    where id = any (${ids}::bigint[]) and claim is not null and (stop is null or stop_holds and stop = 'cancel')`;
  await notify(tx, "commands");
}

/** Turns the kills and cancels that no node has answered into requests to give the jobs back. Returns how many. */
export async function takeBackStops(tx: Queryable, ids: readonly string[]): Promise<number> {
  const { count } = await tx`
    update signalbox.live_job set stop_holds = true where id in (
      select id from signalbox.live_job where id = any (${ids}::bigint[]) and stop is not null order by id for update)`;
  return count;
}

/**
 * Ends the request, for jobs that have just been given back. They are not held if their rule has been activated or
 * removed meanwhile, and one that has parked itself stays parked.
 */
export async function holdReturned(tx: Queryable, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  const holds = tx`state <> 'parked' and rule in (select name from signalbox.rule where state <> 'active')`;
  await tx`
    update signalbox.live_job
    set stop = null, stop_by = null, stop_holds = null, held = (${holds}) is true,
      state = case when ${holds} then 'scheduled' else state end
    where id = any (${ids}::bigint[])`;
}
