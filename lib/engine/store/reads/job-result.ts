import type { Sql } from "../../../../db/connection";
import { formatDuration } from "../../../model/duration";
import { SignalboxError } from "../../../model/errors";
import type { Job } from "../../../model/jobs/job";
import { isFinished } from "../../../model/states";
import { poll } from "../../../runtime/poll";
import { noSuchJob, readState } from "./job-state";
import { readJob } from "./read-job";

/** The job whose result was awaited has failed, or was killed or cancelled. */
export class JobFailedError extends Error {
  override name = "JobFailedError";

  constructor(readonly job: Job) {
    const fate = job.state === "failed" ? "failed" : `was ${job.state}`;
    super(`Job ${job.id} ${fate}${job.error ? `: ${job.error.message}` : ""}`);
  }
}

export async function waitForResult(sql: Sql, id: string, timeoutMs: number): Promise<unknown> {
  await poll(timeoutMs, async () => isFinished(await readState(sql, id)) || undefined);
  const job = await readJob(sql, id);
  if (!job) throw noSuchJob(id);
  if (job.state === "completed") return job.result;
  if (isFinished(job.state)) throw new JobFailedError(job);
  const why = job.waitingFor ? `. ${job.waitingFor.message}` : "";
  throw new SignalboxError(
    "timeout",
    `Job ${id} is still ${job.state} after ${formatDuration(timeoutMs)}${why}.`,
  );
}
