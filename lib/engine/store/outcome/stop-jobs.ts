import { transaction, type Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { makePartitions } from "../history/partitions";
import { lockJobs } from "../lock-jobs";
import { finishJobs } from "./finish-jobs";

export type StopAction = "kill" | "cancel";

export interface Stops {
  /** Waiting jobs, now cancelled, or parked ones, now killed. */
  ended: string[];
  /** Claimed jobs whose node has been asked. One that is cancelled runs on if it has just started. */
  requested: string[];
}

/** A kill fits any claimed or parked job, and a cancel any that is not known to be running. */
export function fitsStop(
  { state, claim }: { state: string; claim: string | null },
  action: StopAction,
): boolean {
  return action === "kill" ? claim !== null || state === "parked" : state !== "running";
}

/**
 * Leaves out the jobs that the action does not fit. An owner's hook stops the jobs below one that ends: with
 * `spareRunning`, all but those that are running.
 */
export function stopJobs(
  sql: Queryable,
  ids: readonly string[],
  action: StopAction,
  actor: string,
  { spareRunning = false } = {},
): Promise<Stops> {
  return transaction(sql, async (tx) => {
    const locked = await lockJobs(tx, { id: ids }, ["state", "claim"]);
    const fitting = locked.filter((job) => fitsStop(job, action));
    const requested = fitting.filter((job) => job.claim !== null).map((job) => job.id);
    const ended = fitting.filter((job) => job.claim === null).map((job) => job.id);

    if (requested.length > 0) {
      await tx`
        update signalbox.live_job set stop = ${action}, stop_by = ${actor}, stop_holds = null
        where id = any (${requested}::bigint[]) and (stop is distinct from 'kill' or stop_holds)`;
      await notify(tx, "commands");
    }
    if (ended.length > 0) {
      const state = action === "kill" ? "killed" : "cancelled";
      await makePartitions(tx);
      await finishJobs(
        tx,
        ended.map((jobId) => ({ jobId, claim: null, state, attempt: null, stopBy: actor, spareRunning })),
      );
      await notify(tx, "changes");
    }
    return { ended, requested };
  });
}
