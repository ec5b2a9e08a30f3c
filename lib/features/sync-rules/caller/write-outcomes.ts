import type { Queryable } from "../../../../db/connection";
import { readJobs, type JobFields } from "../../../engine/store";
import type { ErrorCode } from "../../../model/errors";
import { WRITE_TASK, WriteError } from "../../../model/sync";
import type { Written } from "../model/write";
import type { Requested } from "./request-write";

export type WriteOutcome = Written | WriteError;

const FIELDS = ["id", "state", "outcome", "result", "error", "rule", "stopBy"] as const;
type Finished = Pick<JobFields, (typeof FIELDS)[number]>;

const CRASHES = ["WorkerExitError", "WorkerMemoryError"];

function written(id: string, result: unknown): Written {
  return { record: (result as Pick<Written, "record">).record, id };
}

function outcomeOf({ id, state, outcome, result, error, rule, stopBy }: Finished): WriteOutcome {
  if (result !== null) return written(id, result);
  const fail = (code: ErrorCode, message: string): WriteError => new WriteError(code, message, id, rule);
  const where = rule === null ? "" : ` in rule "${rule}"`;
  if (state === "killed")
    return fail("killed", `The write was killed by ${stopBy}${where}, and rolled back.`);
  if (state === "cancelled" || !error) {
    return fail("unavailable", `The write was cancelled by ${stopBy}. Nothing was written.`);
  }
  if (outcome === "timeout") return fail("timeout", `The write was rolled back${where}: ${error.message}.`);
  if (outcome !== "failed" || CRASHES.includes(error.name)) {
    return fail("unavailable", `The write was rolled back${where}, and is not retried: ${error.message}.`);
  }
  // A rule may let out the error of a write of its own, whose code says nothing of this one.
  const ours = error.name === "WriteError" && (rule === null || error.code === "unavailable");
  return fail(ours ? (error.code as ErrorCode) : "rejected", error.message);
}

/** The outcomes of those of these writes that have one. A commit is seen before its job has ended. */
export async function readOutcomes(
  sql: Queryable,
  writes: readonly Requested[],
): Promise<Map<string, WriteOutcome>> {
  const live = await sql<{ id: string; result: string | null }[]>`
    select job_id as id, result from signalbox.sync_write where job_id = any (${writes.map(({ id }) => id)}::bigint[])`;
  const outcomes = new Map<string, WriteOutcome>();
  for (const { id, result } of live) if (result !== null) outcomes.set(id, written(id, JSON.parse(result)));

  const liveIds = new Set(live.map(({ id }) => id));
  const ended = writes.filter(({ id }) => !liveIds.has(id));
  if (ended.length === 0) return outcomes;
  const lost = "The database restarted before it had stored the request. Nothing was written.";
  for (const { id } of ended) outcomes.set(id, new WriteError("unavailable", lost));
  const where = sql`created_at = any (${ended.map(({ createdAt }) => createdAt)}::text[]::timestamptz[])`;
  const ids = ended.map(({ id }) => id);
  const finished = await readJobs(sql, { state: "finished", id: ids, task: WRITE_TASK, where }, FIELDS);
  for (const job of finished) outcomes.set(job.id, outcomeOf(job));
  return outcomes;
}
