import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import { sequence } from "../../../db/fragments";
import type { JobError } from "../../model/jobs/evidence";
import type { Job, WaitingFor } from "../../model/jobs/job";
import type { AttemptOutcome, FinishedState, RetentionClass } from "../../model/states";
import type { Next } from "./outcome/outcome";

const MARK_COLUMNS = {
  task: "task",
  deliveryId: "delivery_id",
  itemOf: "item_of",
  parentId: "parent_id",
  waitsFor: "waits_for",
  hasSteps: "has_steps",
};
type Mark = keyof typeof MARK_COLUMNS;
type Marks = Record<Exclude<Mark, "hasSteps">, string | null> & { hasSteps: boolean | null };

/** The jobs that a feature keeps records of, and what only it knows about them. A job may have several owners. */
export interface Ownership {
  feature: string;
  /** It owns a job in which any of these fields has this value, or with `true` any value. */
  marks: Partial<Record<Mark, string | true>>;
  /** How long their history is kept, however they end. */
  retention?: RetentionClass;
  /** Once an attempt may have started, whatever ends it ends the job. */
  runsOnce?: true;
  /** A caller waits for each, so neither a hold nor `maxRunning` keeps them back. */
  foreground?: true;
  /** `rerunJobs` leaves them out. */
  noRerun?: true;
  hooks: () => Promise<{ hooks: JobHooks }>;
}

export interface OwnedJob extends Marks {
  id: string;
  task: string;
  parkedOn: string | null;
}

export interface EndedJob extends OwnedJob {
  state: FinishedState;
  /** Null if no attempt ended it. */
  outcome: AttemptOutcome | null;
  /** ISO 8601, to the microsecond. */
  finishedAt: string;
  /** JSON text. */
  result: string | null;
  error: JobError | null;
  stopBy: string | null;
  /** Whoever stopped it lets the jobs below it finish, if they are running. */
  spareRunning?: boolean;
  itemPosition: number | null;
  itemStage: number | null;
}

export interface RequestedWait extends WaitingFor {
  /** The message without the user's data, if it holds any. */
  forFinding?: string;
  /** It has ended, and a node has yet to wake the job. */
  isOver?: boolean;
}

/** `ended` and `requeued` run in the transaction that changes the jobs, under their locks. A throw undoes the change. */
export interface JobHooks {
  /** However they have ended: by an outcome, a cancel, a kill or a rescue. */
  ended(tx: Queryable, jobs: readonly EndedJob[]): Promise<void>;
  /** They are to run again, or have parked. */
  requeued?(tx: Queryable, jobs: readonly (OwnedJob & { next: Next })[]): Promise<void>;
  /** Why those of them wait that are parked on a record of its own, by id. */
  explainWaits?(sql: Queryable, jobs: readonly OwnedJob[]): Promise<[string, RequestedWait][]>;
  /** Of any jobs, in the transaction that has added them as reruns. */
  rerun?(tx: Queryable, reruns: readonly { id: string; rerunOf: string }[]): Promise<void>;
  /** The history of any jobs is about to be dropped. `ids` is a subquery. */
  expired?(sql: Queryable, ids: postgres.Fragment): Promise<void>;
  /** The fields of any job's detail that come from its records. */
  describe?(sql: Queryable, id: string): Promise<Partial<Job>>;
}

interface Owner extends Omit<Ownership, "marks"> {
  marks: [Mark, string | true][];
}

let registered: readonly Owner[] = [];

/**
 * Each process calls this. The owners are the process's, and no argument, since a job that one feature stops
 * may be another's: a rule cancels a parent, and a fan-out ends a delivery's job.
 */
export function registerOwners(all: readonly Ownership[]): void {
  registered = all.map((owner) => ({ ...owner, marks: Object.entries(owner.marks) as Owner["marks"] }));
}

/** Throws until the features are known, so that no job ends without its owner's knowledge. */
export function owners(): readonly Owner[] {
  if (registered.length === 0) throw new Error("No job can end before the list of features is loaded.");
  return registered;
}

/** The value by which the owner knows this job, if it is one of its own. */
function markOn(job: Partial<Marks>, owner: Owner): string | undefined {
  for (const [mark, wanted] of owner.marks) {
    const value = job[mark];
    if (value && (wanted === true || wanted === value)) return String(value);
  }
  return undefined;
}

/** The first feature that owns a job, and the value of its mark, such as a delivery's id. */
export function ownerOf(job: Partial<Marks>): { feature: string; id: string } | undefined {
  for (const owner of owners()) {
    const id = markOn(job, owner);
    if (id !== undefined) return { feature: owner.feature, id };
  }
  return undefined;
}

export function isForeground(job: Partial<Marks>): boolean {
  return owners().some((owner) => owner.foreground && markOn(job, owner) !== undefined);
}

export function foregroundTasks(): string[] {
  const marks = owners().flatMap((owner) => (owner.foreground ? owner.marks : []));
  return marks.flatMap(([mark, value]) => (mark === "task" && value !== true ? value : []));
}

/** The condition that one of these owns the job `j`. It is never null. */
export function isOwnedBy(sql: Queryable, some: readonly Owner[]): postgres.Fragment {
  const tests = some
    .flatMap((owner) => owner.marks)
    .map(([mark, wanted]) => {
      const column = sql`j.${sql(MARK_COLUMNS[mark])}`;
      return wanted === true ? sql`or ${column} is not null` : sql`or ${column} = ${wanted}`;
    });
  return sql`((false ${sequence(sql, tests)}) is true)`;
}

/** For the hooks that are about any job. */
export function allHooks(): Promise<JobHooks[]> {
  return Promise.all(owners().map(async (owner) => (await owner.hooks()).hooks));
}

/** Calls `run` for each owner of any of these jobs, with those that are its own. */
export async function tellOwners<Own extends OwnedJob>(
  jobs: readonly Own[],
  run: (hooks: JobHooks, own: Own[]) => Promise<void> | undefined,
): Promise<void> {
  for (const owner of owners()) {
    const own = jobs.filter((job) => markOn(job, owner) !== undefined);
    if (own.length > 0) await run((await owner.hooks()).hooks, own);
  }
}
