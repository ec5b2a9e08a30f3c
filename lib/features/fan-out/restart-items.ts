import { eq } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { fanOut } from "../../../db/schema/fan-out";
import { addJobs, markRerun, selectJobs } from "../../engine/store";
import { bandSize, emptyStageCounts } from "../../model/jobs/fan-out";
import { readFanOut, readParents, type StoredFanOut } from "./stored-fan-out";

interface Restarted {
  id: string;
  position: number;
  stage: number;
}

async function replaceItems(tx: Queryable, fanOutId: string, ids: readonly string[]): Promise<Restarted[]> {
  const ended = await tx<Restarted[]>`
    delete from signalbox.work_item
    where fan_out_id = ${fanOutId}::bigint and state = 'killed' and rerun_job_id is null and job_id = any (${ids}::bigint[])
    returning job_id as id, position, stage`;
  const added = await addJobs(
    tx,
    {
      task: tx`j.task`,
      queue: tx`j.queue`,
      priority: tx`j.priority`,
      payload: tx`j.payload`,
      rule: tx`j.rule`,
      depth: tx`j.depth`,
      parentId: tx`j.parent_id`,
      rerunOf: tx`j.id`,
      itemOf: fanOutId,
      itemPosition: tx`item.position`,
      itemStage: tx`item.stage`,
    },
    tx`from json_to_recordset(${JSON.stringify(ended)}::text::json) as item (id bigint, position integer, stage integer),
      lateral (${selectJobs(tx, { state: "killed", delivery: false, id: tx`item.id`, limit: 1 })}) j`,
  );
  await markRerun(tx, added);
  const replaced = new Set(added.map((job) => job.rerunOf));
  return ended.filter((item) => replaced.has(item.id));
}

/** The counts are sums, so it makes no difference whether the items' ends have been counted yet. */
async function uncountFailures(tx: Queryable, fan: StoredFanOut, items: readonly Restarted[]): Promise<void> {
  const tallies = fan.tallies ?? emptyStageCounts(fan.total, fan.stages.length);
  for (const { position, stage } of items) {
    const [bands = [], band] = [tallies[stage]?.failed, Math.floor(position / bandSize(fan.total))];
    bands[band] = (bands[band] ?? 0) - 1;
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
  const parents = await readParents(tx, ids, tx`f.state = 'running'`);
  const restarted = new Set<string>();
  for (const parent of parents) {
    const fan = await readFanOut(tx, parent.id, { lock: true });
    if (fan.state !== "running") continue;
    const items = await replaceItems(tx, fan.id, ids);
    await uncountFailures(tx, fan, items);
    for (const { id } of items) restarted.add(id);
  }
  return restarted;
}
