import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import { explainWait, type WaitContext } from "../../engine/store";
import { errorPreview } from "./job-sources";
import type { JobSummary } from "./model/jobs";

const PAYLOAD_PREVIEW = 200;

type Times = "createdAt" | "runAt" | "startedAt" | "finishedAt";

/** A job as lists read it. */
export interface JobRow extends Omit<JobSummary, Times | "waitingFor"> {
  createdAt: Date;
  runAt: Date;
  startedAt: Date | null;
  finishedAt: Date | null;
  engine: {
    step: string;
    concurrencyKey: string;
    failures: number;
    held: boolean;
    behind: string | null;
    nodeId: string | null;
    backend: string | null;
    depth: number | null;
  };
}

/** Turns a source's columns into a `JobRow`. Whole payloads and errors never leave the database. */
export function rowColumns(sql: Queryable): postgres.Fragment {
  return sql`
    id, coalesce(name, task) as name, task, queue, state, priority, attempts as "attemptCount",
    created_at as "createdAt", run_at as "runAt", started_at as "startedAt", finished_at as "finishedAt",
    node, worker, rule, delivery_id as "deliveryId", parent_id as "parentId", key, rerun_of as "rerunOf",
    rerun_id as "rerunId", stop_by as "stopBy", progress,
    left(payload::text, ${PAYLOAD_PREVIEW + 1}::int) as "payloadPreview",
    case when error is not null then json_build_object(
      'name', left(error ->> 'name', 100), 'message', ${errorPreview(sql)}) end as error,
    json_build_object('step', step, 'failures', failures, 'held', held, 'behind', behind::text,
      'nodeId', node_id::text, 'backend', backend, 'depth', depth, 'concurrencyKey', concurrency_key) as engine`;
}

export function toSummary({ engine, ...row }: JobRow, context: WaitContext): JobSummary {
  const characters = [...row.payloadPreview];
  return {
    ...row,
    createdAt: row.createdAt.toISOString(),
    runAt: row.runAt.toISOString(),
    startedAt: row.startedAt?.toISOString() ?? null,
    finishedAt: row.finishedAt?.toISOString() ?? null,
    payloadPreview:
      characters.length > PAYLOAD_PREVIEW ? `${characters.slice(0, -1).join("")}…` : row.payloadPreview,
    waitingFor: explainWait({ ...row, ...engine, task: engine.step }, context),
  };
}
