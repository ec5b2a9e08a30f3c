import type { Queryable } from "../../../db/connection";
import { indexedRead } from "../../../db/indexed-read";
import { readJobs, selectAttempts, selectJobs } from "../../engine/store";
import { maskStep } from "../../model/masking/mask-step";
import { blamedCode, messageLine, type Failure } from "../findings";
import type { BlamedCode } from "../findings/model/api";

export interface CommonError {
  name: string;
  /** Its first line, cut short, and without the user's data. */
  message: string;
  timeout: boolean;
  /** The same for all errors that count as this one. */
  hash: string;
  /** Of the `sampled` latest failures, how many were this one. */
  count: number;
  sampled: number;
  /** The steps in which the latest few were thrown, without the user's data. */
  steps: string[];
  /** These are of the latest. */
  jobId: string;
  at: Date;
  code?: BlamedCode;
}

type Row = Omit<CommonError, "code" | "message" | "steps"> &
  Failure & { thrownIn: [jobId: string, step: string][] | null };

const SAMPLE = 100;
/** Naming a step takes a read of its job's payload. */
const STEPS_NAMED = 5;
const RECENT_ROWS = 2000;

/**
 * Of the latest failed attempts of a task, retried or final, the commonest first. Errors that differ only in numbers
 * count as one.
 */
export async function readErrorGroups(
  sql: Queryable,
  of: { task: string; rule?: string; sync: boolean },
  { from, to }: { from: Date; to?: Date },
  most: number,
): Promise<CommonError[]> {
  // A sync rule's failure is recorded on its write, under the rule's name.
  const own = of.rule ? { rule: of.rule } : { task: of.task };
  const finished = { state: "finished", finishedSince: from, finishedBefore: to } as const;
  const final = selectJobs(sql, {
    ...own,
    ...finished,
    state: "failed",
    order: "finished desc",
    limit: RECENT_ROWS,
  });
  // Rules may share a task, and an attempt does not name its rule.
  const job = { id: sql`recent.job_id`, limit: 1 };
  const ofRule =
    of.rule && !of.sync
      ? sql`and ${of.rule}::text = coalesce(
          (select rule from (${selectJobs(sql, { ...job, state: "live" })}) j),
          (select rule from (${selectJobs(sql, { ...job, ...finished })}) j))`
      : sql``;
  const rows = await indexedRead(
    sql,
    (tx) => tx<Row[]>`
    with failures as (
      select *, left(split_part(error ->> 'message', E'\n', 1), 200) as message from (
        select * from (
          select id, outcome, finished_at, error, stack from (${final}) j
          union all
          select job_id, outcome, finished_at, error, stack from (${selectAttempts(sql, { limit: RECENT_ROWS })}) recent
          where task = ${of.task} and finished_at >= ${from} ${to ? sql`and finished_at < ${to}` : sql``} ${ofRule}) attempts
        where outcome in ('failed', 'timeout') and error is not null
        order by finished_at desc limit ${SAMPLE}::int) latest)
    select * from (
      select distinct on (signalbox.error_pattern(message)) id as "jobId", error ->> 'name' as name,
        outcome = 'timeout' as timeout, md5(signalbox.error_pattern(message)) as hash, error, stack, finished_at as at,
        (count(*) over ())::int as sampled,
        (count(*) over (partition by signalbox.error_pattern(message)))::int as count,
        json_agg(json_build_array(id::text, error ->> 'step')) filter (where error ->> 'step' is not null) over (
          partition by signalbox.error_pattern(message) order by finished_at desc
          rows between current row and ${STEPS_NAMED - 1}::int following) as "thrownIn"
      from failures order by signalbox.error_pattern(message), finished_at desc) groups
    order by count desc, at desc limit ${most}::int`,
  );
  return Promise.all(rows.map((row) => describe(sql, row)));
}

async function describe(sql: Queryable, row: Row): Promise<CommonError> {
  const { name, hash, timeout, count, sampled, jobId, at } = row;
  const thrownIn = row.thrownIn ?? [];
  const ids = [...new Set([jobId, ...thrownIn.map(([id]) => id)])];
  const jobs = await readJobs(sql, { state: "any", id: ids, limit: ids.length }, ["id", "payload"]);
  const payloads = new Map(jobs.map(({ id, payload }) => [id, payload]));
  const message = messageLine({ error: row.error, payload: payloads.get(jobId) }).slice(0, 200);
  const named = thrownIn.flatMap(
    ([id, step]) => (payloads.has(id) && maskStep(step, payloads.get(id))) || [],
  );
  const steps = [...new Set(named)].sort();
  return { name, message, hash, timeout, count, sampled, steps, jobId, at, code: blamedCode(row) };
}
