import type { Queryable } from "../../../../db/connection";
import { rerunJobs, selectJobs, takeBackStops } from "../../../engine/store";
import { LIMITS } from "../../../model/limits";
import { confirmedIn, type IdSet } from "../../../server/plans/id-set";
import { rerunItems, restartItems, resumeFanOut } from "../../fan-out";
import { outermostFailedParents } from "../../steps";
import { stoppedJobs } from "./rule-impact";

interface Stopped {
  id: string;
  /** The job to rerun for it: itself, or the outermost work item or job with steps above it that has failed with it. */
  standIn: string;
  /** The job whose fan-out goes on instead: the stand-in, or for a work item the parent that it has made fail. */
  resumes: string | null;
}

function readStopped(tx: Queryable, name: string, confirmed?: IdSet): Promise<Stopped[]> {
  const failed = { state: "failed", delivery: false, rerun: false } as const;
  const failedParent = selectJobs(tx, { ...failed, id: tx`chain.parent_id` });
  return tx<Stopped[]>`
    with recursive chain as (
      select id, id as stand_in, parent_id, 0 as height from (${stoppedJobs(tx, name)}) s
      where not unanswered and ${confirmedIn(tx, confirmed)}
      union all
      select chain.id, up.id, up.parent_id, height + 1 from chain,
        lateral (select id, parent_id from (${failedParent}) j where parent_id is not null limit 1) up
      where chain.parent_id is not null)
    select id, stand_in as "standIn", coalesce(
      (select job_id from signalbox.fan_out
       where height = 0 and job_id = s.id and state not in ('staged', 'expired') limit 1),
      (select job_id from signalbox.fan_out where job_id = s.parent_id and failed > tolerate and rerun_job_id is null
         and state in ('stopping', 'settled') limit 1)) as resumes
    from (select distinct on (id) * from chain order by id, height desc) s order by id`;
}

/** Returns those of the ids that it has rerun. */
async function rerunBatch(tx: Queryable, ids: readonly string[]): Promise<string[]> {
  const restarted = await restartItems(tx, ids);
  const ended = ids.filter((id) => !restarted.has(id));
  const items = await rerunItems(tx, ended, { nested: true });
  const plain = ended.filter((id) => !items.has(id));
  const reruns = [...items, ...(await rerunJobs(tx, plain, { once: true }))];
  return [...restarted, ...reruns.flatMap(([id, { created }]) => (created ? id : []))];
}

/** Reruns what a deactivation stopped. Whatever had fanned out goes on from where it was. */
export async function rerunStopped(
  tx: Queryable,
  name: string,
  confirmed?: IdSet,
): Promise<{ rerun: number; resumed: number }> {
  // How a killed item goes on depends on whether its fan-out has stopped for it, so none may move meanwhile.
  const parents = selectJobs(tx, { state: "parked", rule: name, waitsFor: "work-items" });
  await tx`select from signalbox.fan_out where id = any (array(select parked_on from (${parents}) j)) order by id for update`;
  // These go first, so that one which ends meanwhile is among the others.
  const unanswered = await tx<{ id: string }[]>`
    select id from (${stoppedJobs(tx, name)}) s where unanswered and ${confirmedIn(tx, confirmed)}`;
  const ids = unanswered.map((job) => job.id);
  const takenBack = await takeBackStops(tx, ids);
  const jobs = await readStopped(tx, name, confirmed);
  const flows = await outermostFailedParents(
    tx,
    jobs.map((job) => job.standIn),
  );
  for (const job of jobs) job.standIn = flows.get(job.standIn) ?? job.standIn;

  const resumed = new Set<string>();
  for (const parent of new Set(jobs.flatMap((job) => job.resumes ?? [])))
    if (await resumeFanOut(tx, parent)) resumed.add(parent);

  const others = [...new Set(jobs.filter((job) => job.resumes === null).map((job) => job.standIn))];
  const rerun = new Set<string>();
  for (let start = 0; start < others.length; start += LIMITS.batchJobs)
    for (const id of await rerunBatch(tx, others.slice(start, start + LIMITS.batchJobs))) rerun.add(id);

  const goOn = jobs.filter(({ standIn, resumes }) => (resumes ? resumed.has(resumes) : rerun.has(standIn)));
  return { rerun: takenBack + goOn.length, resumed: resumed.size };
}
