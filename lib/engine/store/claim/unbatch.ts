import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { selectInClaims } from "../reads/batched";
import { admitsBatched, type JobFilter } from "../reads/job-filter";

/**
 * Gives the jobs that meet a filter and are claimed in batches their own rows back, under the same claims. Whatever
 * does more to a claimed job than complete it begins with this, and then has a row to lock and to change.
 * `skipLocked` leaves the jobs of a batch whose claim another transaction holds.
 */
export async function unbatchJobs(
  sql: Queryable,
  filter: JobFilter,
  { skipLocked = false } = {},
): Promise<void> {
  if (!admitsBatched(filter, "live")) return;
  await byIndex(
    sql,
    sql`
    with wanted as materialized (
      select id, task, queue, priority, payload, tags, trace, name, rule, depth, created_at, run_at, node_id, claim, claimed_at,
        batch_id, place
      from (${selectInClaims(sql, filter)}) j where ${filter.where ?? sql`true`}
    ), leaving as materialized (
      -- The lock gives the claim as it is now. Some of the jobs may have left it since this statement began.
      select asked.batch_id, held.claim, asked.places * held.open as places
      from (select batch_id, range_agg(int4range(place, place + 1)) as places from wanted group by batch_id order by batch_id) as asked,
        lateral (
          select claim, open from signalbox.job_claim where batch_id = asked.batch_id
          for update ${skipLocked ? sql`skip locked` : sql``}) as held
    ), closed as materialized (
      -- A map, to hold the plan. The planner expects few rows, and a join would try every job against every batch.
      select jsonb_object_agg(leaving.batch_id, places) as places_by_batch
      from leaving, signalbox.close_places(batch_id, claim, places)
    )
    insert into signalbox.live_job
      (state, id, task, queue, priority, payload, tags, trace, name, rule, depth, created_at, run_at, node_id, claim, claimed_at)
    select 'prefetched', id, task, queue, priority, payload, tags, trace, name, rule, depth, created_at, run_at, node_id, claim,
      claimed_at
    from wanted where (select (places_by_batch ->> wanted.batch_id::text)::int4multirange from closed) @> place`,
  );
}
