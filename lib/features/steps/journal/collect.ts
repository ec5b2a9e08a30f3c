import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import type { StepRecord } from "../model/journal";
import { byJob, bytesBefore, recordColumns, REPLY_BYTES, type Held, type RecordRow } from "./records";

/** Gives the first endings and due retries among each job's named waits, or nothing if its claim has changed. */
export async function collectEndings(
  sql: Queryable,
  all: readonly (Held & { names: string[] })[],
): Promise<(StepRecord[] | undefined)[]> {
  const sorted = [...all].sort((a, b) => Number(a.jobId) - Number(b.jobId));
  const asked = sql`json_to_recordset(${JSON.stringify(sorted)}::text::json) as asked ("jobId" bigint, claim bigint, names text[])`;
  const ended = await sql<{ jobId: string; known: string | null }[]>`
      select "jobId", signalbox.end_waits("jobId", claim, names)::text as known from ${asked}`;
  const known = new Map(ended.map((row) => [row.jobId, row.known]));
  const toRead = sorted.map(({ jobId, names }) => ({ jobId, names, known: known.get(jobId) }));
  const inOrder = sql`order by coalesce(s.finished_at, s.due_at), s.position`;
  const rows = await byIndex(
    sql,
    sql<RecordRow[]>`
    select ${recordColumns(sql)}
    from json_to_recordset(${JSON.stringify(toRead)}::text::json) as asked ("jobId" bigint, names text[], known timestamptz),
      lateral (
        select s.*, ${bytesBefore(sql, inOrder)} as before from unnest(asked.names) as n (name),
          lateral (select * from signalbox.step where job_id = asked."jobId" and name = n.name offset 0) s
        where s.settled is null
          and (s.state in ('completed', 'failed') and s.finished_at <= known or s.state = 'retrying' and s.due_at <= clock_timestamp())) s
    where before < ${REPLY_BYTES}::integer ${inOrder}`,
  );
  const found = byJob(rows);
  return all.map(({ jobId }) => (known.get(jobId) ? (found.get(jobId) ?? []) : undefined));
}
