import { transaction, type Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { SignalboxError } from "../../../model/errors";
import { WRITE_TASK } from "../../../model/sync";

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
 * history, deliveries' jobs (rerun the delivery), writes, and with `once` those that were ever rerun. Two calls at once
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
    const rows = await tx<{ id: string; rerunId: string | null }[]>`
      select id, rerun_id as "rerunId" from signalbox.job_history
      where id = any (${ids}::bigint[]) and delivery_id is null and task <> ${WRITE_TASK} order by id for update`;
    const earlier = rows.flatMap((row) => row.rerunId ?? []);
    const live = await tx<
      { id: string }[]
    >`select id from signalbox.job where id = any (${earlier}::bigint[])`;
    const unfinished = new Set(live.map((row) => row.id));

    const reruns = new Map<string, Rerun>();
    const wanted: string[] = [];
    for (const { id, rerunId } of rows) {
      if (rerunId !== null && unfinished.has(rerunId)) reruns.set(id, { id: rerunId, created: false });
      else if (rerunId === null || !once) wanted.push(id);
    }

    // A job that this transaction has just added is the only one that has its start time and no `rerun_of`.
    const added = await tx<{ id: string; rerunId: string }[]>`
      select id, signalbox.add_job(task, coalesce(${payload ?? null}::text::json, payload), queue, priority, null, key, false) as "rerunId"
      from (select * from signalbox.job_history where id = any (${wanted}::bigint[]) order by task, key, id) as h`;
    const firstFor = new Map(added.toReversed().map((row) => [row.rerunId, row.id]));
    const created = await tx<{ id: string }[]>`
      update signalbox.job j
      set rerun_of = h.id, name = h.name, rule = h.rule, depth = h.depth, parent_id = h.parent_id,
        held = r.state is not distinct from 'held', state = case when r.state = 'held' then 'scheduled' else j.state end
      from unnest(${[...firstFor.keys()]}::bigint[], ${[...firstFor.values()]}::bigint[]) as pair (rerun_id, id)
      join signalbox.job_history h on h.id = pair.id
      left join signalbox.rule r on r.name = h.rule
      where j.id = pair.rerun_id and j.created_at = now() and j.rerun_of is null
      returning h.id`;
    const sources = new Set(created.map((row) => row.id));
    const made = added.filter((row) => sources.has(row.id));
    await tx`
      update signalbox.job_history h set rerun_id = pair.rerun_id
      from unnest(${made.map((row) => row.id)}::bigint[], ${made.map((row) => row.rerunId)}::bigint[]) as pair (id, rerun_id)
      where h.id = pair.id`;
    await notify(tx, "changes");

    for (const { id, rerunId } of added)
      reruns.set(
        id,
        sources.has(id) ? { id: rerunId, created: true } : { id: rerunId, created: false, keyInUse: true },
      );
    return reruns;
  });
}
