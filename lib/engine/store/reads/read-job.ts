import { desc, eq, getTableColumns, sql as fragment } from "drizzle-orm";
import type { Queryable, Sql } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { attempt, jobHistory } from "../../../../db/schema/history";
import { job } from "../../../../db/schema/jobs";
import { node } from "../../../../db/schema/nodes";
import type { Attempt, Job } from "../../../model/job";
import { readLateFaults } from "../outcome/late-faults";
import { explainWait, readWaitContext } from "../waiting/waiting";

const LATEST_ATTEMPTS = 100;
const LOGS_OF_LATEST = 10;

type AttemptRow = Pick<Attempt, "number" | "task" | "worker" | "outcome" | "error" | "stack"> & {
  node: string | null;
  startedAt: Date;
  finishedAt: Date | null;
  log: Attempt["logs"] | null;
};

function toAttempt(row: AttemptRow): Attempt {
  return {
    number: row.number,
    task: row.task,
    node: row.node ?? "",
    worker: row.worker,
    startedAt: row.startedAt.toISOString(),
    finishedAt: row.finishedAt?.toISOString() ?? null,
    outcome: row.outcome,
    error: row.error,
    stack: row.stack,
    frames: row.stack?.frames ?? null,
    logs: row.log ?? [],
  };
}

async function readEarlierAttempts(sql: Queryable, id: string): Promise<Attempt[]> {
  const log = fragment<Attempt["logs"] | null>`
    case when row_number() over (order by ${attempt.id} desc) <= ${LOGS_OF_LATEST}::integer then ${attempt.log} end`;
  const rows = await orm(sql)
    .select({ ...getTableColumns(attempt), log })
    .from(attempt)
    .where(eq(attempt.jobId, id))
    .orderBy(desc(attempt.id))
    .limit(LATEST_ATTEMPTS);
  return rows.reverse().map(toAttempt);
}

type SharedField =
  "id" | "queue" | "state" | "priority" | "key" | "rule" | "deliveryId" | "parentId" | "rerunOf";

function sharedFields(
  row: typeof job.$inferSelect | typeof jobHistory.$inferSelect,
): Pick<Job, SharedField | "stopBy" | "payload" | "progress" | "createdAt" | "runAt"> {
  const { id, queue, state, priority, key, rule, deliveryId, parentId, rerunOf, stopBy, payload, progress } =
    row;
  const times = { createdAt: row.createdAt.toISOString(), runAt: row.runAt.toISOString() };
  return {
    id,
    queue,
    state,
    priority,
    key,
    rule,
    deliveryId,
    parentId,
    rerunOf,
    stopBy,
    payload,
    progress,
    ...times,
  };
}

type OwnFields = Omit<Job, "fannedOut" | "lateFaults">;

async function readLive(sql: Queryable, id: string, earlier: Attempt[]): Promise<OwnFields | null> {
  const [found] = await orm(sql)
    .select({ row: job, node: node.name })
    .from(job)
    .leftJoin(node, eq(node.id, job.nodeId))
    .where(eq(job.id, id));
  if (!found) return null;
  const { row } = found;
  const open = {
    number: row.attempts + 1,
    node: found.node,
    finishedAt: null,
    outcome: null,
    error: null,
    stack: null,
  };
  const task = row.firstTask ?? row.task;
  return {
    ...sharedFields(row),
    name: row.name ?? task,
    task,
    step: row.firstTask === null ? null : row.task,
    rerunId: null,
    finishedAt: null,
    node: found.node,
    stop: row.stop,
    result: null,
    error: earlier.at(-1)?.error ?? null,
    waitingFor: row.state === "running" ? null : explainWait(row, await readWaitContext(sql, [row])),
    attempts: row.startedAt
      ? [...earlier, toAttempt({ ...row, ...open, startedAt: row.startedAt })]
      : earlier,
  };
}

async function readFinished(sql: Queryable, id: string, earlier: Attempt[]): Promise<OwnFields | null> {
  const [row] = await orm(sql).select().from(jobHistory).where(eq(jobHistory.id, id));
  if (!row) return null;
  const last =
    row.startedAt && toAttempt({ ...row, number: Math.max(row.attempts, 1), startedAt: row.startedAt });
  return {
    ...sharedFields(row),
    name: row.name ?? row.task,
    task: row.task,
    step: null,
    rerunId: row.rerunId,
    finishedAt: row.finishedAt.toISOString(),
    node: row.node,
    stop: null,
    result: row.result,
    error: row.error,
    waitingFor: null,
    attempts: last ? [...earlier, last] : earlier,
  };
}

/** One job, live or finished. It reads one snapshot, so a job that ends meanwhile is neither missed nor mixed. */
export function readJob(sql: Sql, id: string): Promise<Job | null> {
  return sql.begin("isolation level repeatable read read only", async (tx) => {
    const earlier = await readEarlierAttempts(tx, id);
    const found = (await readLive(tx, id, earlier)) ?? (await readFinished(tx, id, earlier));
    const fanOuts = await tx`
      select from signalbox.fan_out where job_id = ${id}::bigint and state not in ('staged', 'expired')`;
    return found && { ...found, fannedOut: fanOuts.length > 0, lateFaults: await readLateFaults(tx, id) };
  });
}
