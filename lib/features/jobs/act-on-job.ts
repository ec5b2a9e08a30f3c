import { transaction, type Queryable, type Sql } from "../../../db/connection";
import { awaitStop, countRunningBelow, readState, stopJobs, type StopAction } from "../../engine/store";
import { SignalboxError } from "../../model/errors";
import { changeBetween } from "../../server/audit/write-audit";
import type { Audit } from "../../server/route";
import type { JobId, JobStateReply } from "./model/jobs";
import { rerunOne } from "./rerun";
import { rerunEdited } from "./rerun-edited";

export interface JobCall {
  sql: Sql;
  params: { id: string };
  actor: string;
  audit: Audit;
}

type LiveJob = Partial<{ state: string; priority: number; runAt: Date }>;

/** Empty for a job that has finished. */
async function lockJob(tx: Queryable, id: string): Promise<LiveJob> {
  const [job] = await tx<LiveJob[]>`
    select state, priority, run_at as "runAt" from signalbox.job where id = ${id}::int8 for update`;
  return { ...job };
}

/** Replies when the job has ended, or with a 202 if its node is slow to answer: the request stands. */
export async function stopJob(call: JobCall, action: StopAction): Promise<JobStateReply | Response> {
  const { sql, params, actor, audit } = call;
  const { id } = params;
  const stops = await transaction(sql, async (tx) => {
    const state = await readState(tx, id);
    const workItems = await countRunningBelow(tx, [id]);
    const fitted = await stopJobs(tx, [id], action, actor);
    if (fitted.ended.length + fitted.requested.length > 0)
      await audit(tx, {
        detail: { ...(await describe(tx, id)), ...(workItems > 0 && { killedWorkItems: workItems }) },
        before: { state },
        after: { state: action === "kill" ? "killed" : "cancelled" },
      });
    return { ...fitted, workItems };
  });
  const state = await awaitStop(sql, id, action, stops);
  if (state !== "pending") return { id, state, ...(stops.workItems > 0 && { workItems: stops.workItems }) };
  return Response.json({ id, state: await readState(sql, id) }, { status: 202 });
}

/** With `payload`, JSON text, the new job takes that in place of the old one's. */
export function rerunJob({ sql, params: { id }, audit }: JobCall, payload?: string): Promise<JobId> {
  return transaction(sql, async (tx) => {
    const edited = payload === undefined ? undefined : await rerunEdited(tx, id, payload);
    const rerun = edited ?? (await rerunOne(tx, id));
    const edit = edited && { payloadEdited: true, editedKeys: edited.editedKeys };
    if (rerun.created)
      await audit(tx, { detail: { ...(await describe(tx, id)), rerunId: rerun.id, ...edit } });
    else audit.skip();
    return { id: rerun.id };
  });
}

/** Applies a change that fits only a job which no node holds yet. */
export function changeWaitingJob(
  { sql, params: { id }, audit }: JobCall,
  change: (tx: Queryable, ids: string[], before: LiveJob) => Promise<number>,
): Promise<JobStateReply> {
  return transaction(sql, async (tx) => {
    const before = await lockJob(tx, id);
    const changed = await change(tx, [id], before);
    const state = await readState(tx, id);
    if (changed === 0) {
      throw new SignalboxError("conflict", `Job ${id} is ${state}: this fits only a scheduled or ready job.`);
    }
    await audit(tx, { detail: await describe(tx, id), ...changeBetween(before, await lockJob(tx, id)) });
    return { id, state };
  });
}

/** The audit log outlives the job, so it says what the job was. */
async function describe(sql: Queryable, id: string): Promise<{ name?: string }> {
  const [row] = await sql<{ name: string }[]>`
    select coalesce(name, first_task, task) as name from signalbox.job where id = ${id}::int8
    union all select coalesce(name, task) from signalbox.job_history where id = ${id}::int8 limit 1`;
  return { ...row };
}
