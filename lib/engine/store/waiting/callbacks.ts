import { createHash, randomBytes } from "node:crypto";
import type postgres from "postgres";
import { byIndex } from "../../../../db/by-index";
import { transaction, type Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { apiUrl } from "../../../model/api/url";
import { SignalboxError } from "../../../model/errors";
import type { Callback } from "../../../model/jobs/task";
import { isHeld } from "../claim/held-rules";
import { unbatchJobs } from "../claim/unbatch";
import { selectInClaims } from "../reads/batched";
import { answerAmong, answersTo, type CallbackRow } from "./callback-waits";

// Whatever changes a callback first locks its job's row. So an arrival either finds the job parked, or is found
// by the parking; and of an arrival and the timeout, one comes first.

const DEFAULT_URL = "http://127.0.0.1:4400";
const TIMED_OUT = '{"timedOut":true}';
const BATCH = 1000;

export function hashOf(token: string): Buffer {
  return createHash("sha256").update(token).digest();
}

export function payloadHash(sql: Queryable): postgres.Fragment {
  return sql`encode(sha256(convert_to(payload::text, 'utf8')), 'base64')`;
}

export async function publishConsoleAddress(sql: Queryable, url: string): Promise<void> {
  await sql`
    insert into signalbox.console_address (url) values (${url}) on conflict (single) do update set url = excluded.url`;
}

/** Each is stored before its token is handed out, so that no arrival can be too early. They come in the order of `jobIds`. */
export async function createCallbacks(
  sql: Queryable,
  jobIds: readonly string[],
  position: number,
): Promise<Callback[]> {
  const tokens = jobIds.map(() => randomBytes(32).toString("base64url"));
  await unbatchJobs(sql, { id: jobIds });
  const [{ base }] = await sql<[{ base: string | null }]>`
    with stored as (
      insert into signalbox.callback (job_id, token_hash, state, position, payload_hash)
      select c.job_id, decode(c.hash, 'hex'), 'open', ${position}::integer,
        (select ${payloadHash(sql)} from signalbox.live_job where id = c.job_id)
      from unnest(${jobIds}::bigint[], ${tokens.map((token) => hashOf(token).toString("hex"))}::text[]) as c (job_id, hash))
    select coalesce(
      (select settings ->> 'publicUrl' from signalbox.catalogue where kind = 'engine'),
      (select url from signalbox.console_address)) as base`;
  const basePath = (base ?? DEFAULT_URL).replace(/\/+$/, "");
  return tokens.map((token) => ({
    token,
    url: apiUrl("/callbacks/:token", { params: { token }, basePath }),
  }));
}

export async function createCallback(sql: Queryable, jobId: string, position: number): Promise<Callback> {
  const [callback] = await createCallbacks(sql, [jobId], position);
  if (!callback) throw new Error(`No callback was made for job ${jobId}`);
  return callback;
}

/** The id of a callback that this job can still wait for. */
export async function findAwaitable(sql: Queryable, jobId: string, token: string): Promise<string> {
  const [row] = await sql<{ id: string; state: string }[]>`
    select id, state from signalbox.callback where token_hash = ${hashOf(token)}::bytea and job_id = ${jobId}::bigint`;
  if (row?.state === "open" || row?.state === "arrived") return row.id;
  const why = row ? "belongs to a wait that has ended" : "was not made by this job";
  throw new SignalboxError("invalid", `ctx.waitFor: the callback ${why}. Make one with ctx.callback().`);
}

/** By job, oldest first. */
export async function readCallbacks(
  tx: Queryable,
  jobIds: readonly string[],
): Promise<Map<string, CallbackRow[]>> {
  const rows = await byIndex(
    tx,
    tx<CallbackRow[]>`
    select id, job_id as "jobId", state, position, round, payload_hash as "payloadHash", data is not null as "hasData"
    from signalbox.callback where job_id = any (${jobIds}::bigint[])`,
  );
  const byJob = new Map(jobIds.map((id): [string, CallbackRow[]] => [id, []]));
  for (const row of rows.sort((a, b) => Number(a.id) - Number(b.id))) byJob.get(row.jobId)?.push(row);
  return byJob;
}

/** Sets the URLs that these jobs have made so far apart from those that they go on to make. */
export async function endRounds(tx: Queryable, jobIds: readonly string[]): Promise<void> {
  if (jobIds.length === 0) return;
  await byIndex(
    tx,
    tx`
    update signalbox.callback c set round = (select max(id) from signalbox.callback where job_id = c.job_id)
    where job_id = any (${jobIds}::bigint[]) and round is null and state not in ('used', 'timed-out')`,
  );
}

interface Wait {
  jobId: string;
  /** The callback that the job has parked on. */
  on: string;
  /** The one that has just been posted to. */
  answer?: string;
}

/**
 * Resumes the parked jobs whose waits have an answer, or with `overdue` all of them, and closes every URL of those
 * waits. The caller holds the jobs' rows.
 */
export async function endWaits(
  tx: Queryable,
  waits: readonly Wait[],
  { overdue = false } = {},
): Promise<void> {
  if (waits.length === 0) return;
  const byJob = await readCallbacks(
    tx,
    waits.map((wait) => wait.jobId),
  );
  const ended = waits.flatMap(({ jobId, on, answer: posted }) => {
    const all = byJob.get(jobId) ?? [];
    const awaited = all.find((row) => row.id === on);
    if (!awaited) return [];
    const answers = answersTo(awaited, all);
    const answer = posted ?? answerAmong(awaited, answers)?.id ?? null;
    return answer || overdue ? { jobId, answer, answers } : [];
  });
  if (ended.length === 0) return;
  const jobIds = ended.map((wait) => wait.jobId);
  const closed = ended.flatMap(({ answer, answers }) =>
    answers.map(({ id }) => ({ id, state: answer ? "used" : "timed-out" })),
  );
  await endRounds(tx, jobIds);
  await byIndex(
    tx,
    tx`
    with closed as (
      update signalbox.callback c set data = null, state = e.state
      from unnest(${closed.map((row) => row.id)}::bigint[], ${closed.map((row) => row.state)}::text[]) as e (id, state)
      where c.id between e.id and e.id
    )
    update signalbox.live_job j
    set resumed = coalesce((select '{"data":' || data || '}' from signalbox.callback where id = r.answer), ${TIMED_OUT}),
      waits_for = null, parked_on = null, run_at = now(),
      held = ${isHeld(tx)}, state = case when ${isHeld(tx)} then 'scheduled' else 'ready' end
    from unnest(${jobIds}::bigint[], ${ended.map((wait) => wait.answer)}::bigint[]) as r (id, answer)
    where j.id between r.id and r.id`,
  );
  await notify(tx, "jobs");
}

/** For jobs that have just parked: starts each timeout, or resumes the job if its answer came first. */
export async function awaitCallbacks(
  tx: Queryable,
  waits: readonly (Wait & { timeoutMs: number })[],
): Promise<void> {
  if (waits.length === 0) return;
  await tx`
    update signalbox.callback c set state = 'awaited', expires_at = now() + w.ms * interval '1 ms'
    from unnest(${waits.map((wait) => wait.on)}::bigint[], ${waits.map((wait) => wait.timeoutMs)}::float8[]) as w (id, ms)
    where c.id = w.id`;
  await endWaits(tx, waits);
}

/** Resumes the jobs whose callbacks are overdue. Returns the wait until it is worth calling again, if known. */
export async function timeOutCallbacks(sql: Queryable): Promise<number | undefined> {
  const [next] = await byIndex(
    sql,
    sql<{ inMs: number }[]>`
    select date_part('epoch', expires_at - now()) * 1000 as "inMs" from signalbox.callback c
    where state = 'awaited' and (select id from signalbox.live_job where id = c.job_id) is not null
    order by expires_at limit 1`,
  );
  if (!next || next.inMs > 0) return next?.inMs;
  return transaction(sql, async (tx) => {
    const jobs = await byIndex(
      tx,
      tx<Wait[]>`
      select j.id as "jobId", c.id as "on" from signalbox.callback c, lateral (
        select id from signalbox.live_job
        where id = c.job_id and waits_for = 'callback' and parked_on = c.id for update skip locked) as j
      where c.state = 'awaited' and c.expires_at <= now() limit ${BATCH}`,
    );
    await endWaits(tx, jobs, { overdue: true });
    return jobs.length > 0 ? 0 : undefined;
  });
}

/** Removes the callbacks of jobs that have finished. Returns whether more may remain. */
export async function pruneCallbacks(sql: Queryable): Promise<boolean> {
  const { count } = await sql`
    delete from signalbox.callback where ctid = any (array(
      select ctid from signalbox.callback c where not exists (select from signalbox.live_job where id = c.job_id)
        and job_id <> all (array(select id from (${selectInClaims(sql, {})}) j))
      limit ${BATCH} for update skip locked))`;
  return count === BATCH;
}
