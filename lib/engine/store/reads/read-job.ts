import type { Queryable, Sql } from "../../../../db/connection";
import type { Attempt, Job } from "../../../model/jobs/job";
import { pick } from "../../../model/pick";
import { isFinished } from "../../../model/states";
import { readLateFaults } from "../outcome/late-faults";
import { allHooks } from "../owners";
import { explainWait, readWaitContext } from "../waiting/waiting";
import { JOB_FIELDS, type JobFields } from "./job-fields";
import { selectAttempts } from "./select-attempts";
import { readJobs } from "./select-jobs";

const LATEST_ATTEMPTS = 100;
const LOGS_OF_LATEST = 10;

const AS_STORED = [
  "id",
  "queue",
  "state",
  "priority",
  "key",
  "rule",
  "deliveryId",
  "parentId",
  "rerunOf",
  "rerunId",
  "node",
  "stop",
  "stopBy",
  "payload",
  "result",
  "progress",
] as const;

type AttemptRow = Pick<
  JobFields,
  "task" | "node" | "release" | "worker" | "finishedAt" | "outcome" | "error" | "stack" | "log"
> & { number: number; startedAt: Date };

function toAttempt(row: AttemptRow): Attempt {
  return {
    ...pick(row, ["number", "task", "release", "worker", "outcome", "error", "stack"]),
    node: row.node ?? "",
    startedAt: row.startedAt.toISOString(),
    finishedAt: row.finishedAt?.toISOString() ?? null,
    frames: row.stack?.frames ?? null,
    logs: row.log ?? [],
  };
}

function readEarlierAttempts(sql: Queryable, jobId: string): Promise<AttemptRow[]> {
  return sql<AttemptRow[]>`
    select number, task, node, release, worker, started_at as "startedAt", finished_at as "finishedAt", outcome, error, stack,
      case when row_number() over (order by id desc) <= ${LOGS_OF_LATEST}::integer then log end as log
    from (${selectAttempts(sql, { jobId, limit: LATEST_ATTEMPTS })}) earlier order by id`;
}

/** One job, live or finished. It reads one snapshot, so a job that ends meanwhile is neither missed nor mixed. */
export function readJob(sql: Sql, id: string): Promise<Job | null> {
  return sql.begin("isolation level repeatable read read only", async (tx) => {
    const [row] = await readJobs(tx, { state: "any", id, limit: 1 }, JOB_FIELDS);
    if (!row) return null;
    const { startedAt, attempts } = row;
    const [finished, task] = [isFinished(row.state), row.firstTask ?? row.task];
    const earlier = await readEarlierAttempts(tx, id);
    const last = startedAt
      ? [{ ...row, startedAt, number: finished ? Math.max(attempts, 1) : attempts + 1 }]
      : [];
    const job: Job = {
      ...pick(row, AS_STORED),
      name: row.name ?? task,
      task,
      tags: row.tags ?? {},
      step: row.firstTask === null ? null : row.task,
      createdAt: row.createdAt.toISOString(),
      runAt: row.runAt.toISOString(),
      finishedAt: row.finishedAt?.toISOString() ?? null,
      error: finished ? row.error : (earlier.at(-1)?.error ?? null),
      waitingFor:
        finished || row.state === "running" ? null : explainWait(row, await readWaitContext(tx, [row])),
      fannedOut: false,
      hasSteps: false,
      attempts: [...earlier, ...last].map(toAttempt),
      lateFaults: await readLateFaults(tx, id),
    };
    for (const hooks of await allHooks()) Object.assign(job, await hooks.describe?.(tx, id));
    return job;
  });
}
