import type { Sql } from "../../../../db/connection";
import { formatDuration } from "../../../model/duration";
import { SignalboxError } from "../../../model/errors";
import { JobFailedError } from "../../../model/jobs/job-failed-error";
import { isFinished } from "../../../model/states";
import { poll } from "../../../runtime/poll";
import { noSuchJob, readState } from "./job-state";
import { readJob } from "./read-job";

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
