import type { Queryable } from "../../../db/connection";
import type { JobError, Stack } from "../../model/evidence";
import type { GuiltyCode } from "./model/api";

export interface CommonError {
  name: string;
  /** Its first line, cut short. */
  message: string;
  timeout: boolean;
  /** Of the `sampled` latest failures, how many were this one. */
  count: number;
  sampled: number;
  jobId: string;
  code?: GuiltyCode;
}

/** A failed attempt. */
export interface Failure {
  jobId: string;
  error: JobError;
  stack: Stack | null;
  at: Date;
}

const SAMPLE = 100;
const RECENT_ROWS = 2000;
const FRAME = /^\s+at (?:async )?(?:(.+?) \()?(?:file:\/\/)?(\/.+?):(\d+):(\d+)\)?$/;

/** The innermost line of the user's code: where the stack was taken for a timeout, and else where it threw. */
export function guiltyCode({ jobId, error, stack, at }: Failure): GuiltyCode | undefined {
  const taken = stack?.frames.find(({ user }) => user);
  if (stack && taken) {
    const { user: _user, ...frame } = taken;
    return { jobId, activity: stack.mode, frame, source: stack.source, takenAt: stack.takenAt };
  }
  for (const text of error.stack?.split("\n") ?? []) {
    const [, name = "<anonymous>", file, line, column] = FRAME.exec(text) ?? [];
    if (!file || file.includes("/node_modules/")) continue;
    const frame = { function: name, file, line: Number(line), column: Number(column) };
    return { jobId, activity: "unknown", frame, source: null, takenAt: at.toISOString() };
  }
  return undefined;
}

/** "rules/notify.ts:14". An error's own stack has the whole path. */
export function placeOf({ frame: { file, line } }: GuiltyCode): string {
  return `${file.startsWith("/") ? file.split("/").slice(-2).join("/") : file}:${line}`;
}

/** Among the latest failed attempts of a task, retried or final. Errors that differ only in numbers count as one. */
export async function readCommonestError(
  sql: Queryable,
  of: { task: string; rule?: string; sync: boolean },
  since: Date,
): Promise<CommonError | undefined> {
  // A sync rule's failure is recorded on its write, under the rule's name.
  const owner = of.rule ? sql`rule = ${of.rule}` : sql`task = ${of.task}`;
  // Rules may share a task, and an attempt does not name its rule.
  const ofRule =
    of.rule && !of.sync
      ? sql`and ${of.rule}::text = coalesce(
          (select rule from signalbox.job where id = recent.job_id),
          (select rule from signalbox.job_history where id = recent.job_id and finished_at >= ${since} limit 1))`
      : sql``;
  const [row] = await sql<(Omit<CommonError, "code"> & Failure)[]>`
    with failures as (
      select *, left(split_part(error ->> 'message', E'\n', 1), 200) as message from (
        select * from (
          (select id, outcome, finished_at, error, stack from signalbox.job_history
           where ${owner} and finished_at >= ${since} order by finished_at desc limit ${RECENT_ROWS}::int)
          union all
          (select job_id, outcome, finished_at, error, stack
           from (select * from signalbox.attempt order by id desc limit ${RECENT_ROWS}::int) recent
           where task = ${of.task} and finished_at >= ${since} ${ofRule})) attempts
        where outcome in ('failed', 'timeout') and error is not null
        order by finished_at desc limit ${SAMPLE}::int) latest)
    select id as "jobId", error ->> 'name' as name, message, outcome = 'timeout' as timeout, error, stack,
      finished_at as at, (count(*) over ())::int as sampled,
      (count(*) over (partition by signalbox.error_pattern(message)))::int as count
    from failures order by count desc, finished_at desc limit 1`;
  if (!row) return undefined;
  const { name, message, timeout, count, sampled, jobId } = row;
  return { name, message, timeout, count, sampled, jobId, code: guiltyCode(row) };
}
