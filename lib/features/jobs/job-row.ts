import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import { explainWait, jobColumns, type JobFields, type WaitContext } from "../../engine/store";
import { pick } from "../../model/pick";
import { errorPreview } from "./list-filter";
import type { JobSummary } from "./model/jobs";

const PAYLOAD_PREVIEW = 200;

/** As the reply has them. */
const SHOWN = [
  "id",
  "queue",
  "state",
  "priority",
  "node",
  "worker",
  "rule",
  "deliveryId",
  "parentId",
  "key",
  "rerunOf",
  "rerunId",
  "stopBy",
  "progress",
] as const;
const TIMES = ["createdAt", "runAt", "startedAt", "finishedAt"] as const;
const FOR_SUMMARY = ["name", "task", "firstTask", "attempts", "tags"] as const;
const FOR_WAIT_REASON = ["concurrencyKey", "failures", "held", "behind", "nodeId"] as const;
const FOR_CURRENT_SQL = ["backend", "depth"] as const;
const FIELDS = [...SHOWN, ...TIMES, ...FOR_SUMMARY, ...FOR_WAIT_REASON, ...FOR_CURRENT_SQL];

/** A job as lists read it. */
export type JobRow = Pick<JobFields, (typeof FIELDS)[number]> & Pick<JobSummary, "payloadPreview" | "error">;

/** Whole payloads and errors never leave the database. */
export function rowColumns(sql: Queryable): Fragment {
  return sql`
    ${jobColumns(sql, FIELDS)}, left(payload::text, ${PAYLOAD_PREVIEW + 1}::int) as "payloadPreview",
    case when error is not null then json_strip_nulls(json_build_object(
      'name', left(error ->> 'name', 100), 'message', ${errorPreview(sql)}, 'step', error ->> 'step')) end as error`;
}

export function toSummary(row: JobRow, context: WaitContext): JobSummary {
  const characters = [...row.payloadPreview];
  const task = row.firstTask ?? row.task;
  return {
    ...pick(row, SHOWN),
    name: row.name ?? task,
    task,
    tags: row.tags ?? {},
    attemptCount: row.attempts,
    createdAt: row.createdAt.toISOString(),
    runAt: row.runAt.toISOString(),
    startedAt: row.startedAt?.toISOString() ?? null,
    finishedAt: row.finishedAt?.toISOString() ?? null,
    payloadPreview:
      characters.length > PAYLOAD_PREVIEW ? `${characters.slice(0, -1).join("")}…` : row.payloadPreview,
    error: row.error,
    waitingFor: explainWait(row, context),
  };
}
