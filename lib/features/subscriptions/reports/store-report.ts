import { randomUUID } from "node:crypto";
import type postgres from "postgres";
import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { isCutOff } from "../../../../db/faults";
import { selectJobs } from "../../../engine/store";
import type { JobContext } from "../../../model/jobs/task";
import { paramsToRun, taskToRun } from "../for-each/row-sql";
import { copyPieces } from "./copy-pieces";
import { PIECE_BYTES, type Report } from "./report";

/** Up to this length a report travels with its job's outcome, and a peak's reports are stored by one statement. */
const CARRIED_BYTES = 16 * 1024;

type Carried = [filename: string, contentType: string, base64: string, format: string | null];

/** The task and params that the job `j` was started with. */
export function sourceOfJob(sql: Queryable): postgres.Fragment {
  return sql`signalbox.report_source(coalesce(j.first_task, j.task), j.payload)`;
}

/** Whether the job `j` of the delivery `d` runs what its subscription `s` would have it run now. */
export function jobFits(sql: Queryable): postgres.Fragment {
  return sql`signalbox.report_source(${taskToRun(sql)}, ${paramsToRun(sql)}) = ${sourceOfJob(sql)}`;
}

/** The report as text for `storeCarried`, if it is small enough. */
export function toCarried({ filename, contentType, body, format }: Report): string | undefined {
  if (!Buffer.isBuffer(body) || body.length > CARRIED_BYTES) return undefined;
  return JSON.stringify([filename, contentType, body.toString("base64"), format ?? null] satisfies Carried);
}

/** Runs in the transaction that turns these jobs to sending. */
export async function storeCarried(
  tx: Queryable,
  jobs: readonly { id: string; carried: string }[],
): Promise<void> {
  if (jobs.length === 0) return;
  const reports = jobs.map(({ carried }) => JSON.parse(carried) as Carried);
  const column = (at: 0 | 1 | 2 | 3): (string | null)[] => reports.map((report) => report[at]);
  await byIndex(
    tx,
    tx`
    insert into signalbox.report (delivery_id, filename, content_type, body, format, source)
    select d.id, n.filename, n.content_type, decode(n.body, 'base64'), n.format, ${sourceOfJob(tx)}
    from unnest(${jobs.map(({ id }) => id)}::bigint[], ${column(0)}::text[], ${column(1)}::text[], ${column(2)}::text[],
      ${column(3)}::text[]) as n (job_id, filename, content_type, body, format)
    cross join lateral (${selectJobs(tx, { state: "live", id: tx`n.job_id`, limit: 1 })}) j
    join signalbox.delivery d on d.id between j.delivery_id and j.delivery_id and (d.job_id = j.id) is true
    on conflict do nothing`,
  );
}

type Content = { body: Buffer } | { render: string; bytes: number };

async function insertReport(
  deliveryId: string,
  { filename, contentType, format }: Report,
  content: Content,
  { sql, job }: JobContext,
): Promise<void> {
  const { body, render, bytes } = { body: null, render: null, bytes: null, ...content };
  await sql`
    insert into signalbox.report (delivery_id, filename, content_type, body, render, bytes, format, source)
    select d.id, ${filename}::text, ${contentType}::text, ${body}::bytea, ${render}::uuid, ${bytes}::integer,
      ${format ?? null}::text, ${sourceOfJob(sql)}
    from signalbox.delivery d cross join (${selectJobs(sql, { state: "live", id: job.id })}) j
    where d.id = ${deliveryId}::bigint and d.job_id = ${job.id}::bigint
      -- A COPY is answered before it commits. Without its report, the job's next step has it rendered again.
      and ${bytes}::integer is not distinct from (
        select sum(octet_length(p.body)) from signalbox.report_piece p where p.delivery_id = d.id and p.render = ${render}::uuid)
    on conflict do nothing`;
}

/**
 * Stores a report from its job's worker, with no more than a piece of it in flight. The pieces count only once the
 * report's row names them. So no transaction stays open while the task's stream is read, which may itself need `ctx.sql`.
 */
export async function storeReport(deliveryId: string, report: Report, ctx: JobContext): Promise<void> {
  const { body } = report;
  if (Buffer.isBuffer(body) && body.length <= PIECE_BYTES)
    return insertReport(deliveryId, report, { body }, ctx);
  const render = randomUUID();
  try {
    let bytes = 0;
    for await (const part of Buffer.isBuffer(body) ? [body] : body) {
      await copyPieces({ deliveryId, render, start: bytes }, part, ctx);
      bytes += part.length;
    }
    await insertReport(deliveryId, report, { render, bytes }, ctx);
  } catch (error) {
    // Not after a lost connection: the report's row may yet commit. What is left goes with the next report, or expires.
    if (!isCutOff(error)) await dropStrayPieces(ctx.sql, deliveryId, render).catch(() => {});
    throw error;
  }
  await dropStrayPieces(ctx.sql, deliveryId, render);
}

/** Deletes the pieces that are not the stored report's. While there is none, it deletes only those of this render. */
async function dropStrayPieces(sql: Queryable, deliveryId: string, render: string): Promise<void> {
  await sql`
    delete from signalbox.report_piece p where delivery_id = ${deliveryId}::bigint and coalesce(
      (select r.render is distinct from p.render from signalbox.report r where r.delivery_id = ${deliveryId}::bigint),
      p.render = ${render}::uuid)`;
}

/** Deletes the reports of these deliveries, with their pieces. `where` narrows them, by the report `r`. */
export async function deleteReports(tx: Queryable, ids: readonly string[], where = tx`true`): Promise<void> {
  await tx`
    with deleted as (
      delete from signalbox.report r where r.delivery_id = any(${ids}::bigint[]) and ${where} returning r.delivery_id)
    delete from signalbox.report_piece where delivery_id = any(array(select delivery_id from deleted))`;
}
