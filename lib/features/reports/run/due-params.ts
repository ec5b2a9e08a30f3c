import type { JobContext } from "../../../model/jobs/task";
import { dueNow, resolveParams, type Due } from "../model/relative";

/** What a job's relative params count from. A rerun, a backfill and a run that a holiday has moved keep the time of their occurrence. */
export function dueOf({ delivery }: JobContext): Due {
  return delivery ? { dueAt: delivery.scheduledFor, timezone: delivery.timezone } : dueNow();
}

/** It changes them in place. */
export function resolveDue(params: unknown, ctx: JobContext): unknown {
  return resolveParams(params, dueOf(ctx));
}
