import type { Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";

/** Tells the nodes of jobs that have just become ready, or been given a time. */
export async function wakeNodes(sql: Queryable, jobs: readonly { state: string }[]): Promise<void> {
  if (jobs.some(({ state }) => state === "ready")) await notify(sql, "jobs");
  if (jobs.some(({ state }) => state === "scheduled")) await notify(sql, "scheduled");
}
