import { transaction, type Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { SignalboxError } from "../../../model/errors";
import { isHeld } from "../claim/held-rules";
import { markRerun } from "../history/amend-history";
import { unpackRuns } from "../history/unpack-runs";
import { isOwnedBy, owners } from "../owners";

export interface Rerun {
  /** The job to follow. */
  id: string;
  /** False if an earlier rerun is unfinished, or if its key is in use. */
  created: boolean;
  /** Nothing stands for it: `id` is another job, which has its key. It can be rerun once that has finished. */
  keyInUse?: true;
}

export function keyInUse(id: string, holderId: string): SignalboxError {
  return new SignalboxError(
    "conflict",
    `Job ${id} was not rerun, since job ${holderId} has its key and is unfinished. Rerun it once that job has finished, or cancel that job first.`,
  );
}

/**
 * Enqueues finished jobs again, as new jobs, and maps each old id to its rerun. Left out are ids that are not in
 * history, those that only their owner can rerun, and with `once` those that were ever rerun. Two calls at once
 * take turns on the history row, so a double click runs the job once.
 */
export function rerunJobs(
  sql: Queryable,
  ids: readonly string[],
  {
    once = false,
    payload,
  }: { once?: boolean; /** JSON text, in place of the stored one. */ payload?: string } = {},
): Promise<Map<string, Rerun>> {
  return transaction(sql, async (tx) => {
    const noRerun = owners().filter((owner) => owner.noRerun);
    await unpackRuns(tx, ids);
    const rows = await tx<{ id: string; rerunId: string | null }[]>`
      select id, rerun_id as "rerunId" from signalbox.job_history j
      where id = any (${ids}::bigint[]) and not ${isOwnedBy(tx, noRerun)} order by id for update`;
    const earlier = rows.flatMap((row) => row.rerunId ?? []);
    const live = await tx<
      { id: string }[]
    >`select id from signalbox.live_job where id = any (${earlier}::bigint[])`;
    const unfinished = new Set(live.map((row) => row.id));

    const reruns = new Map<string, Rerun>();
    const wanted: string[] = [];
    for (const { id, rerunId } of rows) {
      if (rerunId !== null && unfinished.has(rerunId)) reruns.set(id, { id: rerunId, created: false });
      else if (rerunId === null || !once) wanted.push(id);
    }

    const added = await tx<{ id: string; rerunId: string }[]>`
      select id, signalbox.add_job(signalbox.job_of(task, coalesce(${payload ?? null}::text::json, payload), queue, priority,
        key => key, rerun_of => id, name => name, rule => rule, depth => depth, parent_id => parent_id, tags => tags,
        held => ${isHeld(tx)})) as "rerunId"
      from (select * from signalbox.job_history where id = any (${wanted}::bigint[]) order by task, key, id) as j`;
    // Any other job was there already, and has the key.
    const created = await tx<{ id: string; rerunOf: string }[]>`
      select id, rerun_of as "rerunOf" from signalbox.live_job
      where id = any (${added.map((row) => row.rerunId)}::bigint[]) and created_at = now() and rerun_of is not null`;
    await markRerun(tx, created);
    const sources = new Set(created.map((row) => row.rerunOf));
    await notify(tx, "changes");

    for (const { id, rerunId } of added)
      reruns.set(
        id,
        sources.has(id) ? { id: rerunId, created: true } : { id: rerunId, created: false, keyInUse: true },
      );
    return reruns;
  });
}
