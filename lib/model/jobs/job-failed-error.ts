import type { Job } from "./job";

/** The job whose result was awaited has failed, or was killed or cancelled. */
export class JobFailedError extends Error {
  override name = "JobFailedError";

  constructor(readonly job: Job) {
    const fate = job.state === "failed" ? "failed" : `was ${job.state}`;
    super(`Job ${job.id} ${fate}${job.error ? `: ${job.error.message}` : ""}`);
  }
}
