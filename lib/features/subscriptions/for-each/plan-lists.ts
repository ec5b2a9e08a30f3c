import type { PendingQuery } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { selectJobs, type AddedJob } from "../../../engine/store";
import { groupBy } from "../../../model/group-by";
import { jobFits } from "../reports/store-report";
import { isOrphan, needsList } from "./row-sql";

// However many rows of an occurrence need its list again, the list runs once. One of them has the job, and the others
// follow it: they wait with that job's id.

interface Unlisted {
  id: string;
  occurrence: string;
  oldJobId: string | null;
  orphan: boolean;
  lists: boolean;
}

export interface ListPlan {
  /** The deliveries that get a job of their own. */
  starting: string[];
  /** Has the others follow, once those have their jobs. It returns a job for each follower. */
  follow(started: readonly AddedJob[]): Promise<AddedJob[]>;
}

/** A job that has yet to settle this occurrence's rows. It cannot do so, nor end, until the transaction has. */
async function findListJob(tx: Queryable, { id }: Unlisted, except: string[]): Promise<string | undefined> {
  const [found] = await tx<{ jobId: string }[]>`
    select d.job_id as "jobId" from signalbox.delivery own
    join signalbox.delivery d on d.subscription_id = own.subscription_id and d.due_at = own.due_at
    join signalbox.subscription s on s.id = d.subscription_id
    join lateral (${selectJobs(tx, { state: "live", id: tx`d.job_id`, limit: 1 })}) j on j.delivery_id = d.id
    where own.id = ${id}::bigint and d.listing and d.state = 'pending' and d.id <> all (${except}::bigint[])
      and ${jobFits(tx)}
    limit 1 for share of d skip locked`;
  return found?.jobId;
}

/** Sorts pending deliveries that are about to start. A row whose subscription has lost its list ends here. */
export async function planLists(tx: Queryable, ids: readonly string[]): Promise<ListPlan> {
  const found = await tx<Unlisted[]>`
    select d.id, concat(d.subscription_id, ' ', d.due_at) as occurrence, d.job_id as "oldJobId",
      ${isOrphan(tx)} as orphan, ${needsList(tx)} as lists
    from signalbox.delivery d join signalbox.subscription s on s.id = d.subscription_id
    where d.id = any(${ids}::bigint[]) and (d.listing or ${isOrphan(tx)} or ${needsList(tx)}) order by d.id`;
  if (found.length === 0) return { starting: [...ids], follow: async () => [] };

  const idsOf = (some: readonly Unlisted[]): string[] => some.map(({ id }) => id);
  const orphans = idsOf(found.filter(({ orphan }) => orphan));
  const listing = found.filter(({ lists }) => lists);
  await tx`
    update signalbox.delivery set listing = id = any(${idsOf(listing)}::bigint[]) where id = any(${idsOf(found)}::bigint[])`;
  await tx`
    update signalbox.delivery
    set state = 'missed', cause = 'list-removed', finished_at = now(), retry_until = null,
        error = 'Its subscription''s forEach was removed before this row was sent'
    where id = any(${orphans}::bigint[])`;

  const groups: { leader?: string; jobId?: string; followers: Unlisted[] }[] = [];
  for (const rows of groupBy(listing, ({ occurrence }) => occurrence)) {
    // One that never had a job is a new occurrence, which has no other record.
    const jobId = rows[0].oldJobId === null ? undefined : await findListJob(tx, rows[0], idsOf(rows));
    groups.push(jobId ? { jobId, followers: rows } : { leader: rows[0].id, followers: rows.slice(1) });
  }
  const jobless = new Set([...orphans, ...groups.flatMap(({ followers }) => idsOf(followers))]);

  async function follow(started: readonly AddedJob[]): Promise<AddedJob[]> {
    const jobOf = new Map(started.map(({ id, deliveryId }) => [deliveryId, id]));
    const jobs = groups.flatMap(({ leader, jobId, followers }) => {
      const id = jobId ?? jobOf.get(leader ?? null);
      return id ? followers.map((each) => ({ id, deliveryId: each.id, rerunOf: each.oldJobId })) : [];
    });
    if (jobs.length > 0) await giveJobs(tx, jobs);
    return jobs;
  }
  return { starting: ids.filter((id) => !jobless.has(id)), follow };
}

export async function giveJobs(tx: Queryable, jobs: readonly AddedJob[]): Promise<void> {
  await tx`
    update signalbox.delivery d set job_id = started.job_id
    from unnest(${jobs.map(({ deliveryId }) => deliveryId)}::bigint[], ${jobs.map(({ id }) => id)}::bigint[]) as started (id, job_id)
    where d.id = started.id`;
}

/** The pending deliveries that wait for the lists of these jobs. */
export function waitingFor(
  sql: Queryable,
  jobIds: readonly string[],
): PendingQuery<{ id: string; jobId: string }[]> {
  return sql<{ id: string; jobId: string }[]>`
    select id, job_id as "jobId" from signalbox.delivery
    where listing and state = 'pending' and job_id = any(${jobIds}::bigint[])`;
}
