import { and, desc, eq, notInArray } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { fanOut } from "../../../db/schema/fan-out";
import { readState } from "../../engine/store";
import { SignalboxError } from "../../model/errors";
import type { FanOutCounts } from "../../model/fan-out";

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
  throw new SignalboxError(
    "not_found",
    `Job ${jobId} is ${await readState(sql, jobId)}, and has not fanned out.`,
  );
}
