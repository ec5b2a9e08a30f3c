import type { Queryable } from "../../db/connection";
import { rerunItems, resumeFanOut } from "../fan-out/rerun-targets";
import { rerunJobs, type Rerun } from "../jobs/rerun-jobs";
import { LIMITS } from "../model/limits";
import { confirmedIn, type IdSet } from "../plans/id-set";
import { stoppedJobs } from "./rule-impact";

interface Stopped {
  id: string;
  /** The job whose fan-out goes on in its place: itself, or for a work item the parent that its kill made fail. */
  resumes: string | null;
}

/** Reruns what a deactivation stopped. Whatever had fanned out goes on from where it was. */
export async function rerunStopped(
  tx: Queryable,
  name: string,
  confirmed?: IdSet,
): Promise<{ rerun: number; resumed: number }> {
  const jobs = await tx<Stopped[]>`
    select id, coalesce(
      (select job_id from signalbox.fan_out where job_id = s.id and state not in ('staged', 'expired') limit 1),
      (select job_id from signalbox.fan_out where job_id = s.parent_id and failed > tolerate and rerun_job_id is null
         and state in ('stopping', 'settled') limit 1)) as resumes
    from (${stoppedJobs(tx, name)}) s where ${confirmedIn(tx, confirmed)} order by id`;

  const resumed = new Set<string | null>();
  for (const parent of new Set(jobs.flatMap((job) => job.resumes ?? [])))
    if (await resumeFanOut(tx, parent)) resumed.add(parent);
  let rerun = jobs.filter((job) => resumed.has(job.resumes)).length;

  const others = jobs.filter((job) => job.resumes === null).map((job) => job.id);
  const created = (reruns: Map<string, Rerun>): number =>
    [...reruns.values()].filter((each) => each.created).length;
  for (let start = 0; start < others.length; start += LIMITS.batchJobs) {
    const ids = others.slice(start, start + LIMITS.batchJobs);
    const items = await rerunItems(tx, ids);
    const plain = ids.filter((id) => !items.has(id));
    rerun += created(items) + created(await rerunJobs(tx, plain, { once: true }));
  }
  return { rerun, resumed: resumed.size };
}
