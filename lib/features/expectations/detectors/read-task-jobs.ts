import { byIndex } from "../../../../db/by-index";
import {
  currentLanes,
  explainWait,
  findLastEnded,
  findLeadingJobs,
  jobColumns,
  readJobs,
  readWaitContext,
  selectJobs,
  selectLastFailure,
  type JobFields,
  type WaitingJob,
} from "../../../engine/store";
import type { WaitingFor } from "../../../model/jobs/job";
import type { Failure, Pass } from "../../findings";
import { seenToAt } from "../due";
import type { StoredExpectation } from "../read-expectations";

const WAITING = [
  "id",
  "concurrencyKey",
  "state",
  "task",
  "queue",
  "runAt",
  "failures",
  "held",
  "behind",
  "rule",
  "nodeId",
] as const;
const ENDED = ["id", "state", "finishedAt", "stopBy", "rerunId", "error", "stack", "payload"] as const;

type FailureRow = Pick<JobFields, "id" | "error" | "stack" | "finishedAt" | "payload">;
type LiveRow = WaitingJob & FailureRow & Pick<JobFields, "startedAt">;

export interface LiveJob extends WaitingJob, Pick<JobFields, "startedAt"> {
  /** Null while it runs. */
  why: WaitingFor | null;
  failure?: Failure;
}

export interface EndedJob extends Pick<JobFields, "id" | "state" | "finishedAt" | "stopBy" | "rerunId"> {
  failure?: Failure;
}

/** What a task's jobs have been doing since its last completion. */
export interface TaskJobs {
  /** The one that is furthest along. */
  live?: LiveJob;
  /** The last to end. */
  ended?: EndedJob;
}

function failureOf({ id, error, stack, finishedAt, payload }: FailureRow): Failure | undefined {
  return error && finishedAt ? { jobId: id, error, stack, payload, at: finishedAt } : undefined;
}

async function readLive({ sql }: Pass, ids: string[]): Promise<LiveJob[]> {
  if (ids.length === 0) return [];
  const rows = await byIndex(
    sql,
    sql<LiveRow[]>`
    select ${jobColumns(sql, [...WAITING, "startedAt"])}, last.error, last.stack, last.finished_at as "finishedAt",
      case when j.failures > 0 then coalesce(j.step_payload, j.payload) end as payload
    from (${selectJobs(sql, { state: "live", id: ids })}) j
    left join lateral (${selectLastFailure(sql, sql`j.id`)}) last on j.failures > 0`,
  );
  const context = { ...(await readWaitContext(sql, rows)), forFinding: true };
  return rows.map((row) => ({ ...row, why: explainWait(row, context), failure: failureOf(row) }));
}

async function readEnded({ sql }: Pass, ids: string[]): Promise<EndedJob[]> {
  if (ids.length === 0) return [];
  const rows = await byIndex(
    sql,
    readJobs(sql, { state: ["failed", "killed", "cancelled"], id: ids }, ENDED),
  );
  return rows.map((row) => ({ ...row, failure: failureOf(row) }));
}

/** By task. It takes the same few statements for any number of them. */
export async function readTaskJobs(
  pass: Pass,
  tasks: readonly StoredExpectation[],
): Promise<Map<string, TaskJobs>> {
  if (tasks.length === 0) return new Map();
  const { sql, settings } = pass;
  const ready = await currentLanes(sql);
  const lanes = tasks.flatMap(({ name: task }) => {
    const { queue: own = "default", priority = 0 } = settings.tasks.get(task) ?? {};
    const queues = new Set([own, ...ready.flatMap((lane) => (lane.task === task ? lane.queue : []))]);
    return [...queues].map((queue) => ({ task, queue, priority }));
  });
  // In this order, so that a job which ends in between is seen as one or the other.
  const liveIds = await findLeadingJobs(sql, lanes);
  const live = await readLive(pass, [...liveIds.values()]);
  const since = tasks.map((stored) => ({ task: stored.name, after: new Date(seenToAt(stored)) }));
  const endedIds = await findLastEnded(sql, since);
  const ended = await readEnded(pass, [...endedIds.values()]);
  return new Map(
    tasks.map(({ name }) => [
      name,
      {
        live: live.find(({ id }) => id === liveIds.get(name)),
        ended: ended.find(({ id }) => id === endedIds.get(name)),
      },
    ]),
  );
}
