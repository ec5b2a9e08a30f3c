import type postgres from "postgres";
import type { Queryable } from "../../../../db/connection";
import { isHeld } from "../claim/held-rules";
import { wakeNodes } from "./wake-nodes";

const ARGUMENTS = {
  task: ["task", "text"],
  /** JSON text. */
  payload: ["payload", "json"],
  tags: ["tags", "jsonb"],
  queue: ["queue", "text"],
  priority: ["priority", "integer"],
  runAt: ["run_at", "timestamptz"],
  concurrencyKey: ["concurrency_key", "text"],
  name: ["name", "text"],
  /** The task that it is shown as, where it starts at a later step. */
  firstTask: ["first_task", "text"],
  rule: ["rule", "text"],
  depth: ["depth", "integer"],
  deliveryId: ["delivery_id", "bigint"],
  parentId: ["parent_id", "bigint"],
  rerunOf: ["rerun_of", "bigint"],
  itemOf: ["item_of", "bigint"],
  itemPosition: ["item_position", "integer"],
  itemStage: ["item_stage", "integer"],
} as const;

type Field = keyof typeof ARGUMENTS;
type Value = string | number | null | postgres.Fragment;

/** Each field is a value, or an SQL expression. One that is null or left out comes from the task, where it has one. */
export type NewJob = Partial<Record<Field, Value>> & Record<"task" | "payload", Value>;

export interface AddedJob {
  id: string;
  deliveryId: string | null;
  rerunOf: string | null;
}

/**
 * Adds a job that the engine makes itself, and so need not check. With `from`, the rest of a query (`from … order by …`),
 * it adds one for each row, whose payloads then never leave the database. A job of a held rule is held.
 */
export async function addJobs(tx: Queryable, job: NewJob, from?: postgres.Fragment): Promise<AddedJob[]> {
  const expression = (value: Value): postgres.Fragment =>
    value !== null && typeof value === "object" ? value : tx`${value === null ? null : String(value)}::text`;
  const named = (Object.keys(job) as Field[]).map((field) => {
    const [name, type] = ARGUMENTS[field];
    return tx`${tx(name)} => (${expression(job[field] ?? null)})::${tx.unsafe(type)},`;
  });
  const held = isHeld(tx, expression(job.rule ?? null));
  const added = await tx<(AddedJob & { state: string })[]>`
    with batch as materialized (select array(select signalbox.job_of(${named} held => ${held}) ${from ?? tx``}) as jobs)
    select added as id, delivery_id as "deliveryId", rerun_of as "rerunOf", signalbox.first_state(held, behind, run_at) as state
    from batch, unnest(signalbox.insert_jobs(jobs), jobs) as n (added)`;
  await wakeNodes(tx, added);
  return added;
}
