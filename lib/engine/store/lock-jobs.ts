import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import { allOf } from "../../../db/fragments";
import { unbatchJobs } from "./claim/unbatch";
import type { JobField, JobFields } from "./reads/job-fields";
import { admitsBatched, type JobFilter } from "./reads/job-filter";
import { liveWhere } from "./reads/own-rows";
import { hasJobs, jobColumns } from "./reads/select-jobs";

const TRIES = 5;

export interface JobsToLock extends Omit<JobFilter, "idRanges"> {
  /**
   * Passes over the jobs that another transaction holds, and the rest of their batches. Work items are then taken in the
   * order of their targets.
   */
  skipLocked?: boolean;
  limit?: number;
}

/** Whether a claim has taken a job into a batch since `unbatchJobs`, so that the lock found no row for it. */
async function missesJobs(
  tx: Queryable,
  filter: JobFilter,
  locked: readonly { id: string }[],
): Promise<boolean> {
  if (!admitsBatched(filter, "live")) return false;
  const named = typeof filter.id === "string" ? [filter.id] : filter.id;
  if (Array.isArray(named) && named.length === locked.length) return false;
  const others = tx`j.id <> all (${locked.map(({ id }) => id)}::bigint[])`;
  const where = allOf(tx, [filter.where, others]);
  return hasJobs(tx, { state: "live", claimed: filter.id ? undefined : true, ...filter, where });
}

/**
 * Locks live jobs until the transaction ends, so that none is claimed, changed or ended meanwhile. Where it waits, it
 * locks in the order of ids. Lock a job before any record of it, as its owner's hooks do. `more` is a select list
 * of expressions on the job `j`.
 */
export async function lockJobs<Field extends JobField, More = unknown>(
  tx: Queryable,
  { skipLocked, limit, ...filter }: JobsToLock,
  fields: readonly Field[],
  more?: Fragment,
): Promise<(Pick<JobFields, Field | "id"> & More)[]> {
  const order = !skipLocked
    ? tx`order by j.id`
    : filter.itemOf
      ? tx`order by j.item_of, j.item_position`
      : tx``;
  for (let tries = 1; ; tries++) {
    await unbatchJobs(tx, filter, { skipLocked });
    const locked = await tx<(Pick<JobFields, Field | "id"> & More)[]>`
      select ${jobColumns(tx, [...new Set(["id" as const, ...fields])])} ${more ? tx`, ${more}` : tx``}
      from signalbox.live_job j where ${liveWhere(tx, filter)} ${order}
      ${limit === undefined ? tx`` : tx`limit ${limit}::integer`} for update ${skipLocked ? tx`skip locked` : tx``}`;
    const isFinal = skipLocked || locked.length === limit || tries === TRIES;
    if (isFinal || !(await missesJobs(tx, filter, locked))) return locked;
  }
}
