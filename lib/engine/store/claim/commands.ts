import type { Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { SignalboxError } from "../../../model/errors";
import type { Stack } from "../../../model/jobs/evidence";
import { poll } from "../../../runtime/poll";
import { readState } from "../reads/job-state";
import { selectJobs } from "../reads/select-jobs";

// Finding an awaiting handler takes about 4 s in a heap of 150 MB.
const ANSWER_MS = 12_000;

/** What a node has been asked to do about one of its jobs. */
export interface Command {
  kind: "kill" | "interrupt" | "cancel" | "stack" | "task-stack" | "profile";
  /** A job's id, or for `task-stack` a task's name. */
  target: string;
  /** Who asked to stop the job, or the id of the request. */
  detail: string;
  /** How long a profile is to be. */
  forMs: number | null;
}

interface StackRequest {
  id: string;
  jobId: string;
}

/** Those that the node has yet to carry out. */
export function readCommands(sql: Queryable, nodeId: string): Promise<Command[]> {
  return sql<Command[]>`
    select case when stop = 'kill' and stop_holds then 'interrupt' else stop end as kind, id::text as target, stop_by as detail,
      null::int as "forMs"
    from signalbox.live_job
    where node_id = ${nodeId}::bigint and stop is not null
    union all
    select case when profile_ms is not null then 'profile' when task is null then 'stack' else 'task-stack' end,
      coalesce(task, job_id::text), id::text, profile_ms
    from signalbox.stack_request
    where node_id = ${nodeId}::bigint and answered_at is null`;
}

/** Asks their nodes for the live stacks of these jobs, and does not wait. A request is kept for a minute. */
export async function askForStacks(
  sql: Queryable,
  jobs: readonly { id: string; nodeId: string }[],
): Promise<StackRequest[]> {
  const requests = await sql<StackRequest[]>`
    insert into signalbox.stack_request (job_id, node_id)
    select * from unnest(${jobs.map(({ id }) => id)}::bigint[], ${jobs.map(({ nodeId }) => nodeId)}::bigint[])
    returning id, job_id as "jobId"`;
  await notify(sql, "commands");
  return requests;
}

/** The same for whichever job of a task the node runs next, so for one that ends too soon to be asked for by its id. */
export async function askForTaskStack(sql: Queryable, task: string, nodeId: string): Promise<string> {
  const [{ id }] = await sql<[{ id: string }]>`
    insert into signalbox.stack_request (task, node_id) values (${task}, ${nodeId}::bigint) returning id`;
  await notify(sql, "commands");
  return id;
}

/** The stack is null if the job has ended. */
export async function answerStack(
  sql: Queryable,
  requestId: string,
  { jobId, stack }: { jobId: string | null; stack: Stack | null },
): Promise<void> {
  await sql`
    update signalbox.stack_request
    set answered_at = now(), job_id = ${jobId}::bigint, stack = ${stack && JSON.stringify(stack)}::text::json
    where id = ${requestId}::bigint`;
}

/** Those of the requests that have been answered. */
export function readStacks(
  sql: Queryable,
  requestIds: readonly string[],
): Promise<(StackRequest & { stack: Stack | null })[]> {
  return sql`
    select id, job_id as "jobId", stack from signalbox.stack_request
    where id = any (${requestIds}::bigint[]) and answered_at is not null`;
}

export function lostWithNode(id: string, node: string): SignalboxError {
  return new SignalboxError(
    "conflict",
    `Job ${id} was on node ${node}, which is lost. Another node will rescue it.`,
  );
}

/** The node that has claimed a job, if one has. Throws if that node is lost. */
export async function readHolder(
  sql: Queryable,
  id: string,
): Promise<{ nodeId: string; node: string } | undefined> {
  const [holder] = await sql<{ nodeId: string; node: string; alive: boolean }[]>`
    select n.id as "nodeId", n.name as node, n.lease_until > now() as alive
    from (${selectJobs(sql, { state: "live", id })}) j join signalbox.node n on n.id = j.node_id`;
  if (holder && !holder.alive) throw lostWithNode(id, holder.node);
  return holder;
}

/** The live stack of a job on any node. Call it on a pool: the node cannot see a request inside a transaction. */
export async function requestStack(sql: Queryable, id: string): Promise<Stack> {
  const notRunning = async (): Promise<SignalboxError> =>
    new SignalboxError(
      "conflict",
      `Job ${id} is not running, so it has no live stack: it is ${await readState(sql, id)}.`,
    );

  const holder = await readHolder(sql, id);
  if (!holder) throw await notRunning();
  const { nodeId, node } = holder;
  const asked = (await askForStacks(sql, [{ id, nodeId }])).map((request) => request.id);
  const answer = await poll(ANSWER_MS, async () => (await readStacks(sql, asked))[0]);
  if (!answer)
    throw new SignalboxError("timeout", `Node ${node} did not answer with the stack of job ${id}.`);
  if (!answer.stack) throw await notRunning();
  return answer.stack;
}
