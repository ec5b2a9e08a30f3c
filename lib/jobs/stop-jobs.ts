import { transaction, type Queryable } from "../../db/connection";
import { notify } from "../../db/notifications";
import type { LiveState } from "../model/states";
import { finishJobs } from "./finish-jobs";
import { makePartitions } from "./partitions";

export type StopAction = "kill" | "cancel";

export interface Stops {
  /** Waiting jobs, now cancelled. */
  ended: string[];
  /** Claimed jobs whose node has been asked. One that is cancelled runs on if it has just started. */
  requested: string[];
}

/** A kill fits any claimed job, and a cancel any that is not known to be running. Others are left out. */
export function stopJobs(
  sql: Queryable,
  ids: readonly string[],
  action: StopAction,
  actor: string,
): Promise<Stops> {
  return transaction(sql, async (tx) => {
    const rows = await tx<{ id: string; state: LiveState; claimed: boolean }[]>`
      select id, state, claim is not null as claimed from signalbox.job
      where id = any (${ids}::bigint[]) order by id for update`;
    const fitting = rows.filter((row) => (action === "kill" ? row.claimed : row.state !== "running"));
    const requested = fitting.filter((row) => row.claimed).map((row) => row.id);
    const ended = fitting.filter((row) => !row.claimed).map((row) => row.id);

    if (requested.length > 0) {
      await tx`
        update signalbox.job set stop = ${action}, stop_by = ${actor}
        where id = any (${requested}::bigint[]) and stop is distinct from 'kill'`;
      await notify(tx, "commands");
    }
    if (ended.length > 0) {
      await makePartitions(tx);
      await finishJobs(
        tx,
        ended.map((jobId) => ({ jobId, claim: null, state: "cancelled", attempt: null, stopBy: actor })),
      );
      await notify(tx, "changes");
    }
    return { ended, requested };
  });
}
