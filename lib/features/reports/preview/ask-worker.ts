import { transaction, type Sql } from "../../../../db/connection";
import { analystOf } from "../../../../db/scope";
import { addJobs, readJob, readState, stopJobs } from "../../../engine/store";
import { formatDuration } from "../../../model/duration";
import { SignalboxError } from "../../../model/errors";
import { isRecord } from "../../../model/is-record";
import type { JobContext } from "../../../model/jobs/task";
import { isFinished } from "../../../model/states";
import { poll } from "../../../runtime/poll";
import { PREVIEW_MS } from "../model/config";
import type { Reply } from "./request";

const START_MS = 30_000;

export interface Question {
  /** The built-in task whose handler calls `answerConsole`, and the name of its job. */
  task: string;
  name: string;
  request: unknown;
}

async function awaitReply<Answer>(
  sql: Sql,
  id: string,
  jobId: string,
  signal?: AbortSignal,
): Promise<Reply<Answer>> {
  const askedAt = performance.now();
  await poll(START_MS + PREVIEW_MS, async () => {
    signal?.throwIfAborted();
    const state = await readState(sql, jobId);
    return isFinished(state) || (state === "ready" && performance.now() - askedAt > START_MS) || undefined;
  });
  const [row] = await sql<
    { reply: Reply<Answer> | null }[]
  >`select reply from signalbox.report_preview where id = ${id}::bigint`;
  if (row?.reply) return row.reply;
  const job = await readJob(sql, jobId);
  if (job?.waitingFor) {
    // The reason may name other tasks, pools and limits.
    const why = analystOf(sql) ? "An operator can see why." : job.waitingFor.message;
    const message = `No worker has started it within ${formatDuration(START_MS)}. ${why}`;
    return { code: "unavailable", message };
  }
  if (job && !isFinished(job.state))
    return {
      code: "timeout",
      message: `It gave no answer within ${formatDuration(PREVIEW_MS)}, and was stopped`,
    };
  return {
    code: "rejected",
    message: `It gave no answer, since its job ${job?.state === "failed" ? "failed" : "was stopped"}`,
  };
}

/** A console runs no report: it has a worker do so, and waits. If the caller leaves, the job is stopped. */
export async function askWorker<Answer>(
  sql: Sql,
  { task, name, request }: Question,
  signal?: AbortSignal,
): Promise<Answer> {
  const { id, jobId } = await transaction(sql, async (tx) => {
    const [{ next }] = await tx<
      [{ next: string }]
    >`select nextval('signalbox.report_preview_id_seq') as next`;
    const [job] = await addJobs(tx, { task, name, payload: JSON.stringify({ preview: next }) });
    const [added] = await tx<[{ id: string; jobId: string }]>`
      insert into signalbox.report_preview (id, job_id, request)
      values (${next}::bigint, ${job?.id ?? null}::bigint, ${JSON.stringify(request)}::text::json)
      returning id, job_id as "jobId"`;
    return added;
  });
  try {
    const reply = await awaitReply<Answer>(sql, id, jobId, signal);
    if ("answer" in reply) return reply.answer;
    throw new SignalboxError(reply.code, reply.message);
  } finally {
    const [row] =
      await sql`delete from signalbox.report_preview where id = ${id}::bigint returning reply is null as open`;
    if (row?.open)
      for (const action of ["cancel", "kill"] as const) await stopJobs(sql, [jobId], action, "signalbox");
  }
}

/** The worker's end of `askWorker`. It does nothing if the console has stopped waiting. */
export async function answerConsole<Request>(
  payload: unknown,
  ctx: JobContext,
  answer: (request: Request) => Promise<Reply<unknown>>,
): Promise<void> {
  const id = String(isRecord(payload) && payload.preview);
  const [asked] = await ctx.sql<{ request: Request }[]>`
    select request from signalbox.report_preview where id::text = ${id}::text and job_id = ${ctx.job.id}::bigint`;
  if (!asked) return;
  const reply = await answer(asked.request);
  ctx.signal.throwIfAborted();
  await ctx.sql`update signalbox.report_preview set reply = ${JSON.stringify(reply)}::text::json where id = ${id}::bigint`;
}

/** For those whose console has died while it waited. */
export async function removeOldPreviews(sql: Sql): Promise<void> {
  await sql`delete from signalbox.report_preview where asked_at < now() - ${2 * PREVIEW_MS}::integer * interval '1 ms'`;
}
