import { createHash, randomBytes } from "node:crypto";
import { byIndex } from "../../db/by-index";
import { transaction, type Queryable } from "../../db/connection";
import { notify } from "../../db/notifications";
import { apiUrl } from "../model/api/url";
import { SignalboxError } from "../model/errors";
import type { Callback } from "../model/turn";
import { isHeld } from "./held-rules";

// Whatever changes a callback first locks its job's row. So an arrival either finds the job parked, or is found
// by the parking; and of an arrival and the timeout, one comes first.

const DEFAULT_URL = "http://127.0.0.1:4400";
const TIMED_OUT = '{"timedOut":true}';
const BATCH = 1000;

function hashOf(token: string): Buffer {
  return createHash("sha256").update(token).digest();
}

export async function publishConsoleAddress(sql: Queryable, url: string): Promise<void> {
  await sql`
    insert into signalbox.console_address (url) values (${url}) on conflict (single) do update set url = excluded.url`;
}

/** Stored before the token is handed out, so that no arrival can be too early. */
export async function createCallback(sql: Queryable, jobId: string): Promise<Callback> {
  const token = randomBytes(32).toString("base64url");
  const [{ base }] = await sql<[{ base: string | null }]>`
    insert into signalbox.callback (job_id, token_hash, state) values (${jobId}::bigint, ${hashOf(token)}::bytea, 'open')
    returning coalesce(
      (select settings ->> 'publicUrl' from signalbox.catalogue where kind = 'engine'),
      (select url from signalbox.console_address)) as base`;
  const basePath = (base ?? DEFAULT_URL).replace(/\/+$/, "");
  return { token, url: apiUrl("/callbacks/:token", { params: { token }, basePath }) };
}

/** The id of a callback that this job can still wait for. */
export async function findAwaitable(sql: Queryable, jobId: string, token: string): Promise<string> {
  const [row] = await sql<{ id: string; state: string }[]>`
    select id, state from signalbox.callback where token_hash = ${hashOf(token)}::bytea and job_id = ${jobId}::bigint`;
  if (row?.state === "open" || row?.state === "arrived") return row.id;
  const why = row ? "has resumed this job already" : "was not made by this job";
  throw new SignalboxError("invalid", `ctx.waitFor: the callback ${why}. Make one with ctx.callback().`);
}

/** Makes parked jobs ready, with the JSON text of their `ctx.resumed`. The caller holds their rows. */
async function resume(tx: Queryable, jobs: readonly { id: string; resumed: string }[]): Promise<void> {
  if (jobs.length === 0) return;
  await byIndex(
    tx,
    tx`
    with resumed as (
      select * from unnest(${jobs.map((job) => job.id)}::bigint[], ${jobs.map((job) => job.resumed)}::text[]) as r (id, value)
    ), closed as (
      update signalbox.callback c set data = null, state = case r.value when ${TIMED_OUT} then 'timed-out' else 'used' end
      from resumed r join signalbox.job j on j.id between r.id and r.id
      where c.id between j.parked_on and j.parked_on
    )
    update signalbox.job j
    set resumed = r.value, waits_for = null, parked_on = null, run_at = now(),
      held = ${isHeld(tx)}, state = case when ${isHeld(tx)} then 'scheduled' else 'ready' end
    from resumed r where j.id between r.id and r.id`,
  );
  await notify(tx, "jobs");
}

function withData(id: string, data: string): { id: string; resumed: string } {
  return { id, resumed: `{"data":${data}}` };
}

/** For jobs that have just parked: starts each timeout, or resumes the job if its callback came first. */
export async function awaitCallbacks(
  tx: Queryable,
  waits: readonly { on: string; timeoutMs: number }[],
): Promise<void> {
  if (waits.length === 0) return;
  const rows = await tx<{ jobId: string; data: string | null }[]>`
    update signalbox.callback c set state = 'awaited', expires_at = now() + w.ms * interval '1 ms'
    from unnest(${waits.map((wait) => wait.on)}::bigint[], ${waits.map((wait) => wait.timeoutMs)}::float8[]) as w (id, ms)
    where c.id = w.id returning c.job_id as "jobId", c.data`;
  await resume(
    tx,
    rows.flatMap(({ jobId, data }) => (data === null ? [] : withData(jobId, data))),
  );
}

/** Takes a callback's data, which is JSON text. `resumed` is false if its job has not parked yet. */
export function receiveCallback(
  sql: Queryable,
  token: string,
  data: string,
): Promise<{ jobId: string; resumed: boolean }> {
  return transaction(sql, async (tx) => {
    const tokenHash = hashOf(token);
    const [job] = await tx`
      select from signalbox.job
      where id = (select job_id from signalbox.callback where token_hash = ${tokenHash}::bytea) for update`;
    const [row] = await tx<{ id: string; jobId: string; state: string }[]>`
      select id, job_id as "jobId", state from signalbox.callback where token_hash = ${tokenHash}::bytea`;
    if (!row) throw new SignalboxError("not_found", "There is no such callback, or its job has finished.");
    const { id, jobId, state } = row;
    if (state === "timed-out")
      throw new SignalboxError("conflict", "The wait for this callback has timed out.");
    if (state === "arrived" || state === "used")
      throw new SignalboxError("conflict", "This callback has been used.");
    if (!job) throw new SignalboxError("conflict", "This callback's job has finished.");

    if (state === "awaited") await resume(tx, [withData(jobId, data)]);
    else await tx`update signalbox.callback set state = 'arrived', data = ${data} where id = ${id}::bigint`;
    return { jobId, resumed: state === "awaited" };
  });
}

/** Resumes the jobs whose callbacks are overdue. Returns the wait until it is worth calling again, if known. */
export async function timeOutCallbacks(sql: Queryable): Promise<number | undefined> {
  const [next] = await byIndex(
    sql,
    sql<{ inMs: number }[]>`
    select date_part('epoch', expires_at - now()) * 1000 as "inMs" from signalbox.callback c
    where state = 'awaited' and (select id from signalbox.job where id = c.job_id) is not null
    order by expires_at limit 1`,
  );
  if (!next || next.inMs > 0) return next?.inMs;
  return transaction(sql, async (tx) => {
    const jobs = await byIndex(
      tx,
      tx<{ id: string }[]>`
      select j.id from signalbox.callback c, lateral (
        select id from signalbox.job
        where id = c.job_id and waits_for = 'callback' and parked_on = c.id for update skip locked) as j
      where c.state = 'awaited' and c.expires_at <= now() limit ${BATCH}`,
    );
    await resume(
      tx,
      jobs.map(({ id }) => ({ id, resumed: TIMED_OUT })),
    );
    return jobs.length > 0 ? 0 : undefined;
  });
}

/** Removes the callbacks of jobs that have finished. Returns whether more may remain. */
export async function pruneCallbacks(sql: Queryable): Promise<boolean> {
  const { count } = await sql`
    delete from signalbox.callback where ctid = any (array(
      select ctid from signalbox.callback c where not exists (select from signalbox.job where id = c.job_id)
      limit ${BATCH} for update skip locked))`;
  return count === BATCH;
}
