import { transaction, type Queryable } from "../../../db/connection";
import {
  awaitStop,
  countRunningBelow,
  fitsStop,
  lockJobs,
  readJobs,
  readState,
  stopJobs,
  type StopAction,
} from "../../engine/store";
import { SignalboxError } from "../../model/errors";
import type { RerunSteps } from "../../model/jobs/steps";
import { loadParts } from "../../runtime/feature";
import { changeBetween } from "../../server/audit/write-audit";
import type { Call } from "../../server/route";
import { loadJobSteps } from "./job-steps";
import type { JobId, JobStateReply } from "./model/jobs";
import { rerunEdited } from "./rerun/edited";
import { requireFinished } from "./rerun/part";
import { rerunOne } from "./rerun/rerun";

type JobCall<Body = unknown> = Call<{ id: string }, unknown, Body>;

type LiveJob = Partial<{ state: string; priority: number; runAt: Date }>;

/** Empty for a job that has finished. */
async function lockJob(tx: Queryable, id: string): Promise<LiveJob> {
  const [job] = await lockJobs(tx, { id }, ["state", "priority", "runAt"]);
  return { ...job };
}

/** Replies when the job has ended, or with a 202 if its node is slow to answer: the request stands. */
export async function stopJob(
  call: JobCall<{ undo?: boolean }>,
  action: StopAction,
): Promise<JobStateReply | Response> {
  const { sql, params, body, actor, audit, features } = call;
  const { id } = params;
  const steps = await loadJobSteps(features);
  const stops = await transaction(sql, async (tx) => {
    const state = await readState(tx, id);
    const workItems = await countRunningBelow(tx, [id]);
    const [job] = await lockJobs(tx, { id }, ["state", "claim"]);
    if (job && fitsStop(job, action)) await steps?.askUndo(tx, [id], body.undo ? actor : null);
    const fitted = await stopJobs(tx, [id], action, actor);
    if (fitted.ended.length + fitted.requested.length > 0)
      await audit(tx, {
        detail: {
          ...(await describe(tx, id)),
          ...(workItems > 0 && { killedChildJobs: workItems }),
          ...(body.undo && { undo: true }),
        },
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
export async function rerunJob(
  { sql, params, body, audit, features }: JobCall<RerunSteps>,
  payload?: string,
): Promise<JobId> {
  const { id } = params;
  const parts = await loadParts(features, "reruns");
  const steps = await loadJobSteps(features);
  const plan = { fromStep: body.fromStep, fresh: body.fresh || undefined };
  return transaction(sql, async (tx) => {
    if (plan.fromStep !== undefined) {
      await requireFinished(tx, id);
      await steps?.previewRerun(tx, id, plan);
    }
    await steps?.planReruns(tx, plan);
    const edited = payload === undefined ? undefined : await rerunEdited(tx, parts, id, payload);
    const rerun = edited ?? (await rerunOne(tx, parts, id));
    const edit = edited && { payloadEdited: true, editedKeys: edited.editedKeys };
    if (rerun.created)
      await audit(tx, { detail: { ...(await describe(tx, id)), rerunId: rerun.id, ...edit, ...plan } });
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
  const [job] = await readJobs(sql, { state: "any", id, limit: 1 }, ["name", "firstTask", "task"]);
  return job ? { name: job.name ?? job.firstTask ?? job.task } : {};
}
