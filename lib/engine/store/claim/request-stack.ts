import { eq } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { orm } from "../../../../db/orm";
import { stackRequest } from "../../../../db/schema/nodes";
import { SignalboxError } from "../../../model/errors";
import type { Stack } from "../../../model/evidence";
import { poll } from "../../../runtime/poll";
import { readState } from "../reads/job-state";

// Finding an awaiting handler takes about 4 s in a heap of 150 MB.
const ANSWER_MS = 12_000;

/** The live stack of a job on any node. Call it on a pool: the node cannot see a request inside a transaction. */
export async function requestStack(sql: Queryable, id: string): Promise<Stack> {
  const notRunning = async (): Promise<SignalboxError> =>
    new SignalboxError(
      "conflict",
      `Job ${id} is not running, so it has no live stack: it is ${await readState(sql, id)}.`,
    );

  const [request] = await sql<{ id: string; node: string; alive: boolean }[]>`
    with holder as (
      select n.id, n.name, n.lease_until > now() as alive
      from signalbox.job j join signalbox.node n on n.id = j.node_id where j.id = ${id}::bigint
    ), request as (
      insert into signalbox.stack_request (job_id, node_id) select ${id}::bigint, id from holder where alive returning id
    )
    select (select id from request), name as node, alive from holder`;
  if (!request) throw await notRunning();
  if (!request.alive) {
    throw new SignalboxError(
      "conflict",
      `Job ${id} was on node ${request.node}, which is lost. Another node will rescue it.`,
    );
  }
  await notify(sql, "commands");

  const answer = await poll(ANSWER_MS, async () => {
    const [row] = await orm(sql).select().from(stackRequest).where(eq(stackRequest.id, request.id));
    return row?.answeredAt ? row : undefined;
  });
  if (!answer)
    throw new SignalboxError("timeout", `Node ${request.node} did not answer with the stack of job ${id}.`);
  if (!answer.stack) throw await notRunning();
  return answer.stack;
}
