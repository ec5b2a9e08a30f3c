import { desc, eq } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { lateFault } from "../../../../db/schema/history";
import type { LateFault } from "../../../model/jobs/job";
import { selectJobs } from "../reads/select-jobs";

const LATEST = 20;

export type LateFaultRow = LateFault & { id: string; jobId: string };

/** Safe to repeat. A fault whose job has passed its retention is left out. */
export async function storeLateFault(sql: Queryable, fault: LateFaultRow): Promise<void> {
  const { id, jobId, attempt, kind, node, worker, at, error } = fault;
  await sql`
    insert into signalbox.late_fault (job_id, id, attempt, kind, node, worker, at, error)
    select ${jobId}::text::bigint, ${id}::text::uuid, ${attempt}::integer, ${kind}::text, ${node}::text, ${worker}::text,
      ${at}::text::timestamptz, ${JSON.stringify(error)}::text::json
    where exists (${selectJobs(sql, { state: "any", id: jobId })})
    on conflict do nothing`;
}

/** The latest, oldest first. */
export async function readLateFaults(sql: Queryable, jobId: string): Promise<LateFault[]> {
  const rows = await orm(sql)
    .select()
    .from(lateFault)
    .where(eq(lateFault.jobId, jobId))
    .orderBy(desc(lateFault.at))
    .limit(LATEST);
  return rows.reverse().map(({ kind, attempt, node, worker, at, error }) => ({
    kind,
    attempt,
    node,
    worker,
    at: at.toISOString(),
    error,
  }));
}
