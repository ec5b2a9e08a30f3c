import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { formatDuration } from "../../../model/duration";
import type { WaitingFor } from "../../../model/jobs/job";
import type { JobState } from "../../../model/states";

/** Why those of these jobs wait that a debounced enqueue has put off, by id. */
export async function readDebounced(
  sql: Queryable,
  jobs: readonly { id?: string; state?: JobState }[],
): Promise<Map<string, WaitingFor>> {
  const ids = jobs.flatMap(({ id, state }) => (id && state === "scheduled" ? id : []));
  if (ids.length === 0) return new Map();
  const rows = await byIndex(
    sql,
    sql<{ id: string; dueInMs: number; sinceMs: number }[]>`
    select given.id, date_part('epoch', j.run_at - now()) * 1000 as "dueInMs",
      date_part('epoch', now() - k.burst_began_at) * 1000 as "sinceMs"
    from unnest(${ids}::bigint[]) as given (id),
      lateral (select task, key, run_at from signalbox.live_job where id = given.id offset 0) as j,
      lateral (select * from signalbox.job_key where task = j.task and key = j.key offset 0) as k
    where k.burst_job_id = given.id and k.burst_due_at = j.run_at and j.run_at > now()`,
  );
  return new Map(
    rows.map(({ id, dueInMs, sinceMs }) => {
      const message = `It is debounced, and due in ${formatDuration(dueInMs)} if no further enqueue of its key puts it off. The first was ${formatDuration(sinceMs)} ago`;
      return [id, { reason: "debounced", message, cause: null }];
    }),
  );
}
