import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import { cappedAt, type Count } from "../../model/api/common";
import { counted } from "../../model/text/words";
import {
  COUNT_CAP,
  GAUGE_CAP,
  type Gauge,
  type OverviewPart,
  type ReleasePart,
  type Sample,
} from "../../server/status-parts";

/** The Subscriptions view lists them all. */
const LATEST_PAUSED = 50;

async function countRows(sql: Queryable, rows: Fragment, cap = COUNT_CAP): Promise<Count> {
  const [{ count }] = await sql<
    [{ count: number }]
  >`select count(*)::int from (${rows} limit ${cap + 1}::int) counted`;
  return cappedAt(cap, count);
}

/** It has the condition of a partial index, which holds the planner to it. */
function undelivered(sql: Queryable, state: string, days: number): Fragment {
  return sql`
    select from signalbox.delivery d
    where state <> 'delivered' and state = ${state} and due_at > now() - ${days}::int * interval '1 day'`;
}

export async function gauges(sql: Queryable): Promise<Gauge[]> {
  const samples: Sample[] = [];
  for (const state of ["pending", "failed", "missed"])
    samples.push([
      { state },
      (await countRows(sql, sql`${undelivered(sql, state, 1)} order by due_at`, GAUGE_CAP)).count,
    ]);
  return [
    {
      name: "deliveries_undelivered",
      help: "Deliveries due in the last day that have not arrived.",
      samples,
    },
  ];
}

export async function overview(sql: Queryable): Promise<OverviewPart> {
  const curable = (state: string): Promise<Count> =>
    countRows(
      sql,
      sql`${undelivered(sql, state, 7)} and exists (select from signalbox.subscription where id = d.subscription_id)`,
    );
  const switchedOff = await sql<OverviewPart["switchedOff"]>`
    select 'subscription' as kind, name, id, 'paused' as state, paused_by as by, paused_at as since
    from signalbox.subscription where next_due_at is null and paused_at is not null
    order by paused_at desc limit ${LATEST_PAUSED}::int`;
  return {
    switchedOff,
    counts: { failedDeliveries: await curable("failed"), missedDeliveries: await curable("missed") },
  };
}

export const release: ReleasePart = {
  async preview(sql) {
    const deliveries = await countRows(sql, sql`select from signalbox.delivery where state = 'pending'`);
    const subscriptions = await countRows(
      sql,
      sql`select from signalbox.subscription where next_due_at <= now()`,
    );
    const some = ({ count, capped }: Count, noun: string): string => counted(count, noun, capped);
    const resent = `Deliveries that were under way go to their real recipients, who may have had them already: ${some(deliveries, "report")}.`;
    const caughtUp = ` What has fallen due for ${some(subscriptions, "subscription")} is caught up, as its catchUp says.`;
    const resumed = `Subscriptions and schedules run again, to their real recipients.${subscriptions.count > 0 ? caughtUp : ""}`;
    return {
      counts: { deliveries, subscriptions },
      effects: deliveries.count > 0 ? [resent, resumed] : [resumed],
    };
  },
};
