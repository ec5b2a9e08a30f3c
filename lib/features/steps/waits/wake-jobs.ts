import type { Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";

/** Has these jobs look at their waits again. It takes no lock, so any transaction may call it. */
export async function wakeJobs(tx: Queryable, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  await tx`insert into signalbox.step_wake (job_id) select unnest(${[...new Set(ids)]}::bigint[])`;
  await notify(tx, "steps");
}
