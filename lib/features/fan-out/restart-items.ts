import { eq } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { notify } from "../../../db/notifications";
import { orm } from "../../../db/orm";
import { fanOut } from "../../../db/schema/fan-out";
import { bandSize, emptyTallies } from "../../model/fan-out";
import { readFanOut, type StoredFanOut } from "./stored-fan-out";

interface Restarted {
  id: string;
  position: number;
  stage: number;
}

function replaceItems(tx: Queryable, fanOutId: string, ids: readonly string[]): Promise<Restarted[]> {
  return tx<Restarted[]>`
    with ended as (
      delete from signalbox.work_item
      where fan_out_id = ${fanOutId}::bigint and state = 'killed' and rerun_job_id is null and job_id = any (${ids}::bigint[])
      returning job_id, position, stage
    ), added as (
      insert into signalbox.job (state, rerun_of, task, queue, priority, payload, rule, depth, parent_id, concurrency_key,
        item_of, item_position, item_stage)
      select 'ready', h.id, task, queue, priority, payload, rule, depth, parent_id,
        signalbox.concurrency_key((select settings from signalbox.catalogue where kind = 'task' and name = h.task), payload),
        ${fanOutId}::bigint, position, stage
      from ended join signalbox.job_history h on h.id = ended.job_id and h.retention = 'failed'
      returning id, rerun_of, item_position, item_stage
    )
    update signalbox.job_history h set rerun_id = added.id from added where h.retention = 'failed' and h.id = added.rerun_of
    returning h.id, item_position as position, item_stage as stage`;
}

/** The counts are sums, so it makes no difference whether the items' ends have been counted yet. */
async function uncountFailures(tx: Queryable, fan: StoredFanOut, items: readonly Restarted[]): Promise<void> {
  const tallies = fan.tallies ?? emptyTallies(fan.total, fan.stages.length);
  for (const { position, stage } of items) {
    const [tally = [], band] = [tallies[stage]?.failed, Math.floor(position / bandSize(fan.total))];
    tally[band] = (tally[band] ?? 0) - 1;
  }
  await orm(tx)
    .update(fanOut)
    .set({ tallies, failed: fan.failed - items.length, inFlight: fan.inFlight + items.length })
    .where(eq(fanOut.id, fan.id));
}

/**
 * Starts killed work items again in their own fan-out, if that is still running, so that it can end as if they had
 * never been killed. Returns the ids that it fitted.
 */
export async function restartItems(tx: Queryable, ids: readonly string[]): Promise<Set<string>> {
  const parents = await tx<{ id: string }[]>`
    select distinct f.job_id as id from signalbox.job_history h join signalbox.fan_out f on f.job_id = h.parent_id
    where h.retention = 'failed' and h.id = any (${ids}::bigint[]) and f.state = 'running' order by 1`;
  const restarted = new Set<string>();
  for (const parent of parents) {
    const fan = await readFanOut(tx, parent.id, { lock: true });
    if (fan.state !== "running") continue;
    const items = await replaceItems(tx, fan.id, ids);
    await uncountFailures(tx, fan, items);
    for (const { id } of items) restarted.add(id);
  }
  if (restarted.size > 0) await notify(tx, "jobs");
  return restarted;
}
