import type { jobHistory } from "../../../../db/schema/history";
import type { job } from "../../../../db/schema/jobs";
import type { JobState } from "../../../model/states";

// What a reader may know of a job. In SQL each field has the same name in snake case. db/schema explains them.

/** `task` is the one that runs next, and for a finished job the one that it was enqueued as. */
const OF_ANY_JOB = [
  "id",
  "state",
  "task",
  "queue",
  "priority",
  "attempts",
  "name",
  "key",
  "rule",
  "depth",
  "deliveryId",
  "parentId",
  "rerunOf",
  "payload",
  "progress",
  "log",
  "createdAt",
  "runAt",
  "startedAt",
  "worker",
  "stopBy",
] as const;

/** Each with the value that it has once the job has finished. */
const OF_LIVE_JOB = {
  firstTask: "null::text",
  firstQueue: "null::text",
  concurrencyKey: "''::text",
  failures: "0",
  held: "false",
  behind: "null::int8",
  nodeId: "null::int8",
  claimedAt: "null::timestamptz",
  backend: "null::text",
  stop: "null::text",
  stopHolds: "null::boolean",
  stepPayload: "null::json",
  resumed: "null::text",
  waitsFor: "null::text",
  parkedOn: "null::int8",
  itemOf: "null::int8",
  itemPosition: "null::integer",
  itemStage: "null::smallint",
};

/** Each with the value that it has until then. `node` names the one that holds the job, or that ended it. */
const OF_FINISHED_JOB = {
  finishedAt: "null::timestamptz",
  node: "case when node_id is not null then (select name from signalbox.node n where n.id = node_id) end",
  outcome: "null::text",
  result: "null::json",
  error: "null::json",
  stack: "null::json",
  rerunId: "null::int8",
};

type Live = Pick<typeof job.$inferSelect, (typeof OF_ANY_JOB)[number] | keyof typeof OF_LIVE_JOB>;
type Finished = { [Field in keyof typeof OF_FINISHED_JOB]: (typeof jobHistory.$inferSelect)[Field] | null };

export type JobFields = Omit<Live, "state"> & Finished & { state: JobState };
export type JobField = keyof JobFields;

export const JOB_FIELDS = [
  ...OF_ANY_JOB,
  ...Object.keys({ ...OF_LIVE_JOB, ...OF_FINISHED_JOB }),
] as JobField[];

export function sqlName(field: string): string {
  return field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

const stored = (fields: object): string[] => Object.keys(fields).map(sqlName);
const absent = (fields: Record<string, string>): string[] =>
  Object.entries(fields).map(([field, value]) => `${value} as ${sqlName(field)}`);

/** The select lists that give a live and a finished job the same fields. */
export function fieldsOf(jobs: "live" | "finished"): string {
  const [live, finished] = jobs === "live" ? [stored, absent] : [absent, stored];
  return [...OF_ANY_JOB.map(sqlName), ...live(OF_LIVE_JOB), ...finished(OF_FINISHED_JOB)].join(", ");
}
