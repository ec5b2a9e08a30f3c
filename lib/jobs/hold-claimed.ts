import type { Queryable } from "../../db/connection";
import { notify } from "../../db/notifications";

/**
 * Asks their nodes to give claimed jobs back, to be held for their rule. With `interrupt` that goes for one that has
 * started too, at no cost of a retry. The request is a cancel or a kill, marked so that it does not end the job.
 */
export async function holdClaimed(
  tx: Queryable,
  ids: readonly string[],
  actor: string,
  { interrupt }: { interrupt: boolean },
): Promise<void> {
  await tx`
    update signalbox.job set stop = ${interrupt ? "kill" : "cancel"}, stop_by = ${actor}, stop_holds = true
    where id = any (${ids}::bigint[]) and claim is not null and (stop is null or stop_holds and stop = 'cancel')`;
  await notify(tx, "commands");
}

/** Ends the request, for jobs that have just been given back. One that has parked itself meanwhile stays parked. */
export async function holdReturned(tx: Queryable, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  await tx`
    update signalbox.job
    set stop = null, stop_by = null, stop_holds = null, held = state <> 'parked',
      state = case state when 'parked' then state else 'scheduled' end
    where id = any (${ids}::bigint[])`;
}
