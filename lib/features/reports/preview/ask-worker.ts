import { transaction, type Sql } from "../../../../db/connection";
import { addJobs, readJob, readState, stopJobs } from "../../../engine/store";
import { formatDuration } from "../../../model/duration";
import { SignalboxError } from "../../../model/errors";
import { isFinished } from "../../../model/states";
import { poll } from "../../../runtime/poll";
import type { Preview } from "../model/api";
import { PREVIEW_MS } from "../model/config";
import { PREVIEW_TASK } from "../model/tasks";
import type { PreviewReply, PreviewRequest } from "./request";

const START_MS = 30_000;

async function awaitReply(sql: Sql, id: string, jobId: string, signal?: AbortSignal): Promise<PreviewReply> {
  const askedAt = performance.now();
  await poll(START_MS + PREVIEW_MS, async () => {
    signal?.throwIfAborted();
    const state = await readState(sql, jobId);
    return isFinished(state) || (state === "ready" && performance.now() - askedAt > START_MS) || undefined;
  });
  const [row] = await sql<
    { reply: PreviewReply | null }[]
  >`select reply from signalbox.report_preview where id = ${id}::bigint`;
  if (row?.reply) return row.reply;
  const job = await readJob(sql, jobId);
  if (job?.waitingFor) {
    const message = `No worker has started it within ${formatDuration(START_MS)}. ${job.waitingFor.message}`;
    return { code: "unavailable", message };
  }
  if (job && !isFinished(job.state))
    return {
      code: "timeout",
      message: `It gave no rows within ${formatDuration(PREVIEW_MS)}, and was stopped`,
    };
  return {
    code: "rejected",
    message: `It gave no rows, since its job ${job?.state === "failed" ? "failed" : "was stopped"}`,
  };
}

/** A console runs no report: it has a worker do so, and waits. If the caller leaves, the job is stopped. */
export async function askWorker(sql: Sql, request: PreviewRequest, signal?: AbortSignal): Promise<Preview> {
  const { id, jobId } = await transaction(sql, async (tx) => {
    const [{ next }] = await tx<
      [{ next: string }]
    >`select nextval('signalbox.report_preview_id_seq') as next`;
    const name = `Preview of ${"task" in request ? request.task : "a query"}`;
    const [job] = await addJobs(tx, { task: PREVIEW_TASK, name, payload: JSON.stringify({ preview: next }) });
    const [added] = await tx<[{ id: string; jobId: string }]>`
      insert into signalbox.report_preview (id, job_id, request)
      values (${next}::bigint, ${job?.id ?? null}::bigint, ${JSON.stringify(request)}::text::json)
      returning id, job_id as "jobId"`;
    return added;
  });
  try {
    const reply = await awaitReply(sql, id, jobId, signal);
    if ("preview" in reply) return reply.preview;
    throw new SignalboxError(reply.code, reply.message);
  } finally {
    const [row] =
      await sql`delete from signalbox.report_preview where id = ${id}::bigint returning reply is null as open`;
    if (row?.open)
      for (const action of ["cancel", "kill"] as const) await stopJobs(sql, [jobId], action, "signalbox");
  }
}

/** For those whose console has died while it waited. */
export async function removeOldPreviews(sql: Sql): Promise<void> {
  await sql`delete from signalbox.report_preview where asked_at < now() - ${2 * PREVIEW_MS}::integer * interval '1 ms'`;
}
