import type { Settings } from "../../../config/settings";
import { formatDuration } from "../../../model/duration";
import type { WaitingFor } from "../../../model/jobs/job";
import { REDACTED } from "../../../model/masking/redaction";
import { isRedactedPath } from "../../../model/masking/secret-names";
import { mayShowKey } from "../../../model/masking/shown-key";
import { isForeground } from "../owners";
import { keyRateOf } from "./key-rates";
import type { KeyUsage } from "./keys";
import { limitId, limitsOf, roomUnder, type AnyLimit, type Limit, type Usage, type Use } from "./limits";

interface LimitedJob {
  id: string;
  queue: string;
  task: string;
  concurrencyKey: string;
}

interface LimitContext {
  settings: Settings;
  usage: Usage;
  keys: KeyUsage;
  forFinding?: boolean;
}

function nameKey(job: LimitedJob, { settings, forFinding }: LimitContext): string {
  const path = settings.tasks.get(job.task)?.concurrencyKey ?? "";
  const key = isRedactedPath(path, settings.engine) ? REDACTED : job.concurrencyKey;
  const unnamed = forFinding && !mayShowKey(job.concurrencyKey, path, settings.engine);
  return `${unnamed ? "A key" : `Key ${key}`} of task ${job.task}`;
}

function atRateLimit(subject: string, { max, per = 0 }: AnyLimit, { used, freesInMs }: Use): string {
  const next = freesInMs === undefined ? "" : `. The next may start in ${formatDuration(freesInMs)}`;
  return `${subject} is at its rate limit: ${used} of ${max} started in ${formatDuration(per)}${next}`;
}

function byKeyRate(job: LimitedJob, context: LimitContext): WaitingFor | null {
  const limit = keyRateOf(context.settings, job);
  const use = limit && context.usage.get(limitId(limit));
  if (!limit || !use || use.used < limit.max) return null;
  const message = atRateLimit(nameKey(job, context), limit, use);
  return { reason: "rate-limit", message, cause: { kind: "task", name: job.task } };
}

function byKey(job: LimitedJob, context: LimitContext): WaitingFor | null {
  const { settings, keys } = context;
  const { concurrency: max, concurrencyKey } = settings.tasks.get(job.task) ?? {};
  const use = concurrencyKey === undefined ? undefined : keys(job);
  if (!max || !use) return null;
  if (isForeground(job)) {
    if (use.firstId === null || use.firstId === job.id) return null;
    const message = `The writes of ${job.concurrencyKey} run one at a time, and job ${use.firstId} comes first`;
    return { reason: "key-limit", message, cause: { kind: "job", name: use.firstId } };
  }
  const subject = nameKey(job, context);
  if (use.claimed >= max) {
    const message = `${subject} is at its limit: ${use.claimed} of ${max} running`;
    return { reason: "key-limit", message, cause: { kind: "task", name: job.task } };
  }
  if (max > 1 || use.firstId === null || use.firstId === job.id) return null;
  const message = `${subject} runs its jobs one at a time and in order, and job ${use.firstId} comes first`;
  return { reason: "key-limit", message, cause: { kind: "job", name: use.firstId } };
}

function describe(limit: Limit, use: Use): WaitingFor {
  const [{ kind, name, max, per }, { used }] = [limit, use];
  const cause = { kind, name };
  if (kind === "engine") {
    return {
      reason: "global-limit",
      message: `All queues together are at maxRunning: ${used} of ${max} running`,
      cause,
    };
  }
  const subject = `${kind === "queue" ? "Queue" : "Task"} ${name}`;
  if (per === undefined) {
    return {
      reason: `${kind}-limit`,
      message: `${subject} is at its limit: ${used} of ${max} running`,
      cause,
    };
  }
  return { reason: "rate-limit", message: atRateLimit(subject, limit, use), cause };
}

/** The narrowest limit that holds a ready job back, if one does. */
export function heldByLimit(job: LimitedJob, context: LimitContext): WaitingFor | null {
  const { settings, usage } = context;
  const full = limitsOf(settings, job).find((limit) => roomUnder(limit, usage) <= 0);
  return (
    byKey(job, context) ??
    byKeyRate(job, context) ??
    (full ? describe(full, usage.get(limitId(full)) ?? { used: 0 }) : null)
  );
}
