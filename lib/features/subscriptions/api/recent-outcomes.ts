import { sql, type SQL } from "drizzle-orm";
import type { Subscription } from "../model/subscriptions";

const RECENT = 12;

const LAST_ROW = sql.raw(`
  select d.id, d.due_at, d.state, case when d.row_values is not null then d.row_number end as rows
  from signalbox.delivery d where d.subscription_id = subscription.id`);
const LATEST_FIRST = sql.raw("order by d.due_at desc, d.row_number desc limit 1");
const OF_OCCURRENCE = sql.raw(`
  select d.id, d.state from signalbox.delivery d
  where latest.rows is not null and d.subscription_id = subscription.id and d.due_at = latest.due_at`);

/** A probe of a partial index, whose condition it has to repeat. */
const inState = (state: string): SQL => sql`(${OF_OCCURRENCE} and d.row_values is not null
  and d.state in ('pending', 'failed', 'missed') and d.state = ${state} limit 1)`;

/**
 * For a row of `subscription`: its latest occurrences, each by one delivery. It steps from one due time to the next, and
 * over the rows between.
 */
export const RECENT_OUTCOMES = sql<Subscription["recent"]>`(
  with recursive latest as (
    select *, 1 as place from (${LAST_ROW} ${LATEST_FIRST}) d
    union all
    select earlier.*, place + 1 from latest, lateral (${LAST_ROW} and d.due_at < latest.due_at ${LATEST_FIRST}) earlier
    where place < ${RECENT}::integer)
  select coalesce(json_agg(json_strip_nulls(json_build_object('id', coalesce(worst.id, latest.id)::text,
    'dueAt', due_at, 'state', coalesce(worst.state, latest.state), 'rows', rows)) order by due_at), '[]')
  from latest left join lateral (
    ${inState("pending")} union all ${inState("failed")} union all ${inState("missed")}
    union all (${OF_OCCURRENCE} and d.state = 'delivered' limit 1) limit 1) worst on true)`;
