import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { addJobs, lockJobs, rerunJobs, selectJobs, takeBackStops, updateJobs } from "../../../engine/store";
import { groupBy } from "../../../model/group-by";
import { isFinished, type JobState } from "../../../model/states";
import type { Child } from "../model/journal";
import { endChildSteps } from "./end-child-steps";

export interface NewChild extends Child {
  /** Its parent, and the step. */
  jobId: string;
  name: string;
  rule: string | null;
  depth: number | null;
  /** The step's child in the job that this is a rerun of. */
  earlierId: string | null;
}

interface Earlier {
  id: string;
  state: JobState;
  task: string;
  payload: string;
  result: string | null;
  rerunId: string | null;
}

/** The latest rerun of each of these jobs, or the job itself. One that is live is locked. */
async function latestOf(tx: Queryable, ids: readonly string[]): Promise<Map<string, Earlier>> {
  if (ids.length === 0) return new Map();
  await lockJobs(tx, { id: ids }, ["id"]);
  const jobs = await tx<Earlier[]>`
    select id, state, coalesce(first_task, task) as task, payload::text, result::text, rerun_id as "rerunId"
    from (${selectJobs(tx, { state: "any", id: ids })}) j`;
  const later = await latestOf(
    tx,
    jobs.flatMap(({ rerunId }) => rerunId ?? []),
  );
  return new Map(jobs.map((job) => [job.id, later.get(job.rerunId ?? "") ?? job]));
}

/** Goes on with the earlier children, so that their own finished steps are kept. Gives the job that stands for each. */
async function resume(tx: Queryable, children: readonly NewChild[]): Promise<Map<NewChild, Earlier>> {
  const latest = await latestOf(
    tx,
    children.flatMap(({ earlierId }) => earlierId ?? []),
  );
  const resumed = new Map<NewChild, Earlier>();
  const toRerun = new Map<NewChild, Earlier>();
  for (const child of children) {
    const job = latest.get(child.earlierId ?? "");
    if (job?.task !== child.task) continue;
    if (job.state === "completed" || !isFinished(job.state)) resumed.set(child, job);
    // An operator may have mended the payload for an earlier rerun of the child.
    else if (job.payload === child.payload || job.id !== child.earlierId) toRerun.set(child, job);
  }
  // The kill of its earlier parent may not have reached it yet.
  const live = [...resumed.values()].flatMap(({ id, state }) => (isFinished(state) ? [] : id));
  if (live.length > 0) await takeBackStops(tx, live);
  if (toRerun.size === 0) return resumed;
  const reruns = await rerunJobs(
    tx,
    [...toRerun.values()].map(({ id }) => id),
  );
  for (const [child, job] of toRerun) {
    const rerun = reruns.get(job.id);
    if (rerun) resumed.set(child, { ...job, id: rerun.id, state: "ready" });
  }
  return resumed;
}

/** Gives each of these waiting steps its child job. */
export async function startChildren(tx: Queryable, children: readonly NewChild[]): Promise<void> {
  if (children.length === 0) return;
  const resumed = await resume(tx, children);
  for (const own of groupBy([...resumed], ([child]) => child.jobId))
    await updateJobs(tx, { id: own.map(([, job]) => job.id) }, { parentId: own[0][0].jobId });

  const fresh = children.filter((child) => !resumed.has(child));
  const fields = {
    task: tx`c.task`,
    payload: tx`c.payload`,
    queue: tx`c.queue`,
    priority: tx`c.priority`,
    tags: tx`c.tags`,
  };
  const added = await addJobs(
    tx,
    { ...fields, rule: tx`c.rule`, depth: tx`c.depth`, parentId: tx`c."jobId"` },
    tx`from rows from (json_to_recordset(${JSON.stringify(fresh)}::text::json) as (task text, payload text, queue text,
        priority integer, tags jsonb, rule text, depth integer, "jobId" bigint))
      with ordinality as c (task, payload, queue, priority, tags, rule, depth, "jobId", place) order by place`,
  );
  const links = [
    ...fresh.map(({ jobId, name }, at) => ({ jobId, name, id: added[at]?.id })),
    ...[...resumed].map(([{ jobId, name }, { id }]) => ({ jobId, name, id })),
  ];
  await byIndex(
    tx,
    tx`
    update signalbox.step s set child_id = link.id
    from json_to_recordset(${JSON.stringify(links)}::text::json) as link ("jobId" bigint, name text, id bigint)
    where s.job_id = any (array[link."jobId"]) and s.name between link.name and link.name`,
  );
  const completed = [...resumed.values()].filter((job) => job.state === "completed");
  await endChildSteps(
    tx,
    completed.map((job) => ({ ...job, error: null })),
  );
}
