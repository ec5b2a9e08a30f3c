import type postgres from "postgres";
import * as z from "zod";
import type { Queryable } from "../../../db/connection";
import type { TargetResult } from "../../model/jobs/fan-out";
import type { FinishedState } from "../../model/states";
import { idSchema, strictObject, validate } from "../../model/validate";
import { readFanOut, type StoredFanOut } from "./stored-fan-out";

const PAGE = 1000;
const PAGE_BYTES = 8 * 2 ** 20;

interface TargetFilter {
  state?: "completed" | "failed";
  /** The stage of a group of failures, and a test of a work item's `error`. */
  stage?: number;
  error?: postgres.Fragment;
}

/** An unawaited query for the positions from `from` on that match, in order. */
export function matchingPositions(
  sql: Queryable,
  { id, stages, total }: StoredFanOut,
  { state, stage, error }: TargetFilter,
  { from, limit }: { from: number; limit: number },
): postgres.Fragment {
  if (state === undefined && stage === undefined && error === undefined) {
    return sql`select generate_series(${from}::integer, ${Math.min(from + limit, total) - 1}::integer) as position`;
  }
  return sql`
    select position from signalbox.work_item
    where fan_out_id = ${id}::bigint and position >= ${from}::integer
      and ${state === "completed" ? sql`state = 'completed' and stage = ${stages.length - 1}::integer` : sql`state in ('failed', 'killed')`}
      ${stage === undefined ? sql`` : sql`and stage = ${stage}::integer`}
      ${error === undefined ? sql`` : sql`and ${error}`}
    order by position limit ${limit}::integer`;
}

/** What has become of a target, from the last of its stages that has ended. */
export function targetState(
  fan: StoredFanOut,
  last: { stage: number | null; state: FinishedState | null } | undefined,
): TargetResult["state"] {
  if (last?.state === "failed" || last?.state === "killed") return "failed";
  if (last?.state === "completed" && last.stage === fan.stages.length - 1) return "completed";
  return last?.state === "cancelled" || fan.state === "settled" ? "cancelled" : "pending";
}

type Row = Pick<TargetResult, "position" | "stage" | "jobId" | "error"> & {
  target: string;
  state: FinishedState | null;
  result: string | null;
};

/** A page may be cut short by its size in bytes, so only an empty one is the last. */
async function readPage(
  sql: Queryable,
  fan: StoredFanOut,
  filter: TargetFilter,
  from: number,
): Promise<TargetResult[]> {
  const rows = await sql<Row[]>`
    select position, target, stage, state, job_id as "jobId", result, error from (
      select *, sum(bytes) over (order by position) - bytes as bytes_before
      from (${matchingPositions(sql, fan, filter, { from, limit: PAGE })}) as p
      cross join lateral (
        select target from signalbox.fan_out_target where fan_out_id = ${fan.id}::bigint and position = p.position limit 1) as t
      left join lateral (
        select stage, state, job_id, result, error from signalbox.work_item
        where fan_out_id = ${fan.id}::bigint and position = p.position order by stage desc limit 1) as w on true
      cross join lateral (select octet_length(t.target) + coalesce(octet_length(w.result), 0) as bytes) as size
    ) as page where bytes_before < ${PAGE_BYTES} order by position`;
  return rows.map((row) => {
    const state = targetState(fan, row);
    const result: unknown = state === "completed" ? JSON.parse(row.result ?? "null") : null;
    return { ...row, target: JSON.parse(row.target) as unknown, state, result };
  });
}

const optionsSchema = strictObject({ state: z.enum(["completed", "failed"]).optional() });

/** Every target of a job's fan-out in order, read a page at a time. `withSql` lends the connection for each. */
export async function* readResults<Target, Result>(
  withSql: <T>(work: (sql: Queryable) => Promise<T>) => Promise<T>,
  jobId: unknown,
  options: unknown = {},
): AsyncGenerator<TargetResult<Target, Result>> {
  const filter = validate(optionsSchema, options, "options");
  const fan = await withSql((sql) => readFanOut(sql, validate(idSchema, jobId, "jobId")));
  for (let from = 0; from < fan.total;) {
    const page = await withSql((sql) => readPage(sql, fan, filter, from));
    yield* page as TargetResult<Target, Result>[];
    from = (page.at(-1)?.position ?? fan.total) + 1;
  }
}
