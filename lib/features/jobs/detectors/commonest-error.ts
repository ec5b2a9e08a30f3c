import type { Queryable } from "../../../../db/connection";
import { indexedRead } from "../../../../db/indexed-read";
import { readJobs, selectAttempts, selectJobs } from "../../../engine/store";
import { maskError } from "../../../model/masking/mask-error";
import { blamedCode, type Failure } from "../../findings";
import type { BlamedCode } from "../../findings/model/api";

export interface CommonError {
  name: string;
  /** Its first line, cut short, and without the user's data. */
  message: string;
  timeout: boolean;
  /** Of the `sampled` latest failures, how many were this one. */
  count: number;
  sampled: number;
  jobId: string;
  code?: BlamedCode;
}

const SAMPLE = 100;
const RECENT_ROWS = 2000;

/** Among the latest failed attempts of a task, retried or final. Errors that differ only in numbers count as one. */
export async function readCommonestError(
  sql: Queryable,
  of: { task: string; rule?: string; sync: boolean },
  since: Date,
): Promise<CommonError | undefined> {
  // A sync rule's failure is recorded on its write, under the rule's name.
  const own = of.rule ? { rule: of.rule } : { task: of.task };
  const finished = { state: "finished", finishedSince: since } as const;
  const final = selectJobs(sql, { ...own, ...finished, order: "finished desc", limit: RECENT_ROWS });
  // Rules may share a task, and an attempt does not name its rule.
  const job = { id: sql`recent.job_id`, limit: 1 };
  const ofRule =
    of.rule && !of.sync
      ? sql`and ${of.rule}::text = coalesce(
          (select rule from (${selectJobs(sql, { ...job, state: "live" })}) j),
          (select rule from (${selectJobs(sql, { ...job, ...finished })}) j))`
      : sql``;
  const [row] = await indexedRead(
    sql,
    (tx) => tx<(Omit<CommonError, "code" | "message"> & Failure)[]>`
    with failures as (
      select *, left(split_part(error ->> 'message', E'\n', 1), 200) as message from (
        select * from (
          select id, outcome, finished_at, error, stack from (${final}) j
          union all
          select job_id, outcome, finished_at, error, stack from (${selectAttempts(sql, { limit: RECENT_ROWS })}) recent
          where task = ${of.task} and finished_at >= ${since} ${ofRule}) attempts
        where outcome in ('failed', 'timeout') and error is not null
        order by finished_at desc limit ${SAMPLE}::int) latest)
    select id as "jobId", error ->> 'name' as name, outcome = 'timeout' as timeout, error, stack,
      finished_at as at, (count(*) over ())::int as sampled,
      (count(*) over (partition by signalbox.error_pattern(message)))::int as count
    from failures order by count desc, finished_at desc limit 1`,
  );
  if (!row) return undefined;
  const { name, timeout, count, sampled, jobId } = row;
  const [failed] = await readJobs(sql, { state: "any", id: jobId, limit: 1 }, ["payload"]);
  const message = (maskError(row.error.message, failed?.payload).split("\n")[0] ?? "").slice(0, 200);
  return { name, message, timeout, count, sampled, jobId, code: blamedCode(row) };
}
