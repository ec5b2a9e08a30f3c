import { and, desc, eq, notInArray } from "drizzle-orm";
import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { fanOut } from "../../../db/schema/fan-out";
import { readState, selectJobs } from "../../engine/store";
import { SignalboxError } from "../../model/errors";
import type { FanOutCounts } from "../../model/jobs/fan-out";

export type StoredFanOut = typeof fanOut.$inferSelect;

/** Targets that will never start count as cancelled from the moment that it stops. */
export function countsOf({ state, total, started, inFlight, completed, failed }: StoredFanOut): FanOutCounts {
  const ended = (state === "running" ? started : total) - inFlight;
  return { total, completed, failed, cancelled: ended - completed - failed };
}

/** A job's fan-out, or `not_found`. */
export async function readFanOut(
  sql: Queryable,
  jobId: string,
  { lock = false } = {},
): Promise<StoredFanOut> {
  const query = orm(sql)
    .select()
    .from(fanOut)
    .where(and(eq(fanOut.jobId, jobId), notInArray(fanOut.state, ["staged", "expired"])))
    .orderBy(desc(fanOut.id))
    .limit(1);
  const [row] = await (lock ? query.for("update") : query);
  if (row) return row;
  const state = await readState(sql, jobId);
  throw new SignalboxError("not_found", `Job ${jobId} is ${state}, and has not fanned out.`);
}

/** The parents of those of these jobs that are failed work items, if their fan-out `f` meets the condition. */
export function readParents(
  sql: Queryable,
  ids: readonly string[],
  condition: Fragment,
): Promise<{ id: string }[]> {
  const items = selectJobs(sql, { state: ["failed", "killed"], delivery: false, id: ids });
  return sql<{ id: string }[]>`
    select distinct f.job_id as id from (${items}) item join signalbox.fan_out f on f.job_id = item.parent_id
    where ${condition} order by 1`;
}
