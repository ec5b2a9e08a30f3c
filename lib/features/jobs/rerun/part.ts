import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { readJobs, readState, type JobFields, type Rerun } from "../../../engine/store";
import { SignalboxError } from "../../../model/errors";

declare module "../../../runtime/feature" {
  interface FeatureParts {
    /** How the feature's own jobs are rerun, where a copy of the job will not do. */
    reruns: Reruns;
  }
}

const FIELDS = ["id", "state", "task", "deliveryId", "parentId", "rerunId"] as const;
type FinishedJob = Pick<JobFields, (typeof FIELDS)[number]>;

export interface Refusal {
  /** Heads the count of such jobs, in a bulk action or a group of failures. */
  label: string;
  /** A sentence about one job. */
  message: string;
  /** It is refused because its work is being done again already. */
  underWay?: true;
  /** An operator may still rerun one such job by its id. */
  inBulkOnly?: true;
}

interface RerunNotes {
  /** What a rerun would do, in a sentence. */
  effect?: string;
  /** A job that has taken this one's work on. */
  standInId?: string | null;
  /** Why its payload cannot be edited, to follow "Job 12". */
  notEditable?: string;
}

export interface Reruns {
  refusals?: {
    /** An expression on the `id`, `task`, `parent_id` and `delivery_id` of the finished job `j`: a code, or null if it can be rerun. */
    codeOf(sql: Queryable): Fragment;
    byCode: Record<string, Refusal>;
  };
  /** Each of these two gives nothing for a job that is not the feature's. */
  describe(sql: Queryable, job: FinishedJob): Promise<RerunNotes | undefined>;
  rerun(tx: Queryable, job: FinishedJob): Promise<Rerun | undefined>;
  /** Reruns those of these jobs that are its own and were never rerun. */
  rerunMany?(tx: Queryable, ids: readonly string[]): Promise<{ taken: string[]; created: number }>;
}

export async function findFinished(sql: Queryable, id: string): Promise<FinishedJob | undefined> {
  return (await readJobs(sql, { state: "finished", id }, FIELDS))[0];
}

export async function requireFinished(sql: Queryable, id: string): Promise<FinishedJob> {
  const job = await findFinished(sql, id);
  if (job) return job;
  const state = await readState(sql, id);
  throw new SignalboxError("conflict", `Job ${id} is ${state}, and only a finished job can be rerun.`);
}

export async function notesOn(
  sql: Queryable,
  parts: readonly Reruns[],
  job: FinishedJob,
): Promise<RerunNotes> {
  const notes: RerunNotes = {};
  for (const part of parts) Object.assign(notes, await part.describe(sql, job));
  return notes;
}
