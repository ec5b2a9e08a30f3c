import type { Queryable } from "../../../../db/connection";
import { formatDuration } from "../../../model/duration";
import type { JobState } from "../../../model/states";
import { tellOwners, type OwnedJob, type RequestedWait } from "../owners";
import { jobColumns, selectJobs } from "../reads/select-jobs";

/** Why those of these jobs wait whose handlers have asked to, by id. An owner explains a wait that is for its feature. */
export async function readRequestedWaits(
  sql: Queryable,
  jobs: readonly { id?: string; state?: JobState }[],
): Promise<Map<string, RequestedWait>> {
  const waits = new Map<string, RequestedWait>();
  const ids = jobs.flatMap(({ id, state }) =>
    id && (state === "parked" || state === "scheduled") ? id : [],
  );
  if (ids.length === 0) return waits;
  const rows = await sql<(OwnedJob & { dueInMs: number })[]>`
    select ${jobColumns(sql, ["id", "task", "deliveryId", "itemOf", "parentId", "waitsFor", "parkedOn", "hasSteps"])},
      date_part('epoch', run_at - now()) * 1000 as "dueInMs"
    from (${selectJobs(sql, { state: "live", id: ids })}) j where waits_for is not null`;
  for (const { id, waitsFor, dueInMs } of rows) {
    const due = formatDuration(dueInMs);
    if (waitsFor === "snooze" && dueInMs > 0)
      waits.set(id, { reason: "not-due", message: `It has snoozed, and is due in ${due}`, cause: null });
    if (waitsFor === "callback")
      waits.set(id, {
        reason: "callback",
        message: `Waiting for its callback, which times out in ${due}`,
        cause: null,
      });
  }
  await tellOwners(rows, async (hooks, own) => {
    for (const [id, wait] of (await hooks.explainWaits?.(sql, own)) ?? []) waits.set(id, wait);
  });
  return waits;
}
