import type { jobHistory } from "../../../../db/schema/history";
import type { liveJob } from "../../../../db/schema/jobs";
import type { JobState } from "../../../model/states";

// What a reader may know of a job. In SQL each field has the same name in snake case. db/schema explains them.
// Beside each is the SQL of its value for a job that does not store it.

/** `task` is the one that runs next, and for a finished job the one that it was enqueued as. */
const OF_ANY_JOB = {
  id: "null",
  state: "null",
  task: "null",
  queue: "null",
  priority: "null",
  attempts: "0",
  name: "null",
  key: "null::text",
  rule: "null",
  depth: "null",
  deliveryId: "null::int8",
  parentId: "null::int8",
  rerunOf: "null::int8",
  payload: "null",
  tags: "null",
  progress: "null::json",
  log: "null::json",
  createdAt: "null",
  runAt: "null",
  startedAt: "null::timestamptz",
  worker: "null::text",
  stopBy: "null::text",
};

const OF_LIVE_JOB = {
  firstTask: "null::text",
  firstQueue: "null::text",
  concurrencyKey: "''::text",
  failures: "0",
  held: "false",
  behind: "null::int8",
  nodeId: "null::int8",
  claim: "null::int8",
  claimedAt: "null::timestamptz",
  backend: "null::text",
  stop: "null::text",
  stopHolds: "null::boolean",
  stepPayload: "null::json",
  resumed: "null::text",
  waitsFor: "null::text",
  parkedOn: "null::int8",
  hasSteps: "null::boolean",
  itemOf: "null::int8",
  itemPosition: "null::integer",
  itemStage: "null::smallint",
};

/** `node` and `release` are of the node that holds the job, or that ended it. */
const OF_FINISHED_JOB = {
  finishedAt: "null::timestamptz",
  node: "case when node_id is not null then (select name from signalbox.node n where n.id = node_id) end",
  release:
    "case when node_id is not null then (select coalesce(n.release, n.code_version) from signalbox.node n where n.id = node_id) end",
  outcome: "null::text",
  result: "null::json",
  error: "null::json",
  stack: "null::json",
  rerunId: "null::int8",
};

const UNSTORED = { ...OF_ANY_JOB, ...OF_LIVE_JOB, ...OF_FINISHED_JOB };

type Live = Pick<typeof liveJob.$inferSelect, keyof typeof OF_ANY_JOB | keyof typeof OF_LIVE_JOB>;
type Finished = { [Field in keyof typeof OF_FINISHED_JOB]: (typeof jobHistory.$inferSelect)[Field] | null };

export type JobFields = Omit<Live, "state"> & Finished & { state: JobState };
export type JobField = keyof JobFields;

export const JOB_FIELDS = Object.keys(UNSTORED) as JobField[];

export function sqlName(field: string): string {
  return field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

/** A select list of every field, from the SQL of those that are stored. */
export function fieldsFrom(stored: Partial<Record<JobField, string>>): string {
  return JOB_FIELDS.map((field) => `${stored[field] ?? UNSTORED[field]} as ${sqlName(field)}`).join(", ");
}

/** The same for a row of its own, `stored`. */
export function fieldsOfRow(jobs: "live" | "finished"): string {
  const columns = Object.keys({ ...OF_ANY_JOB, ...(jobs === "live" ? OF_LIVE_JOB : OF_FINISHED_JOB) });
  return fieldsFrom(Object.fromEntries(columns.map((field) => [field, `stored.${sqlName(field)}`])));
}
