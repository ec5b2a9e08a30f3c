import type { Queryable } from "../../../../db/connection";
import { keyInUse, rerunJobs, type Rerun } from "../../../engine/store";
import { SignalboxError } from "../../../model/errors";
import { requireFinished, type Reruns } from "./part";

/** Enqueues a copy of a finished job. `payload` is JSON text, in place of its own. */
export async function rerunAsCopy(tx: Queryable, id: string, payload?: string): Promise<Rerun> {
  const rerun = (await rerunJobs(tx, [id], { payload })).get(id);
  if (!rerun) throw new SignalboxError("conflict", `Job ${id} has just expired.`);
  if (rerun.keyInUse) throw keyInUse(id, rerun.id);
  return rerun;
}

export async function rerunOne(tx: Queryable, parts: readonly Reruns[], id: string): Promise<Rerun> {
  const job = await requireFinished(tx, id);
  for (const part of parts) {
    const rerun = await part.rerun(tx, job);
    if (rerun) return rerun;
  }
  return rerunAsCopy(tx, id);
}

/** Reruns those that were never rerun, and returns how many. */
export async function rerunMany(
  tx: Queryable,
  parts: readonly Reruns[],
  ids: readonly string[],
): Promise<number> {
  const left = new Set(ids);
  let count = 0;
  for (const part of parts) {
    const { taken = [], created = 0 } = (await part.rerunMany?.(tx, [...left])) ?? {};
    for (const id of taken) left.delete(id);
    count += created;
  }
  const copies = await rerunJobs(tx, [...left], { once: true });
  return count + [...copies.values()].filter((rerun) => rerun.created).length;
}
