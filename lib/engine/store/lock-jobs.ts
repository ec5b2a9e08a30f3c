import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import type { JobField, JobFields } from "./reads/job-fields";
import { liveWhere, type JobFilter } from "./reads/job-filter";
import { jobColumns } from "./reads/select-jobs";

export interface JobsToLock extends JobFilter {
  /** Passes over the jobs that another transaction holds. Work items are then taken in the order of their targets. */
  skipLocked?: boolean;
  limit?: number;
}

/**
 * Locks live jobs until the transaction ends, so that none is claimed, changed or ended meanwhile. Where it waits, it
 * locks in the order of ids. Lock a job before any record of it, as its owner's hooks do. `more` is a select list
 * of expressions on the job `j`.
 */
export function lockJobs<Field extends JobField, More = unknown>(
  tx: Queryable,
  { skipLocked, limit, ...filter }: JobsToLock,
  fields: readonly Field[],
  more?: Fragment,
): Promise<(Pick<JobFields, Field> & More)[]> {
  const order = !skipLocked
    ? tx`order by j.id`
    : filter.itemOf
      ? tx`order by j.item_of, j.item_position`
      : tx``;
  return tx`
    select ${jobColumns(tx, fields)} ${more ? tx`, ${more}` : tx``}
    from signalbox.job j where ${liveWhere(tx, filter)} ${order}
    ${limit === undefined ? tx`` : tx`limit ${limit}::integer`} for update ${skipLocked ? tx`skip locked` : tx``}`;
}
