import { and, desc, isNotNull, isNull } from "drizzle-orm";
import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { subscription as s } from "../../../db/schema/subscriptions";
import type { Count } from "../../model/api/common";
import { counted } from "../../model/text/words";
import {
  COUNT_CAP,
  GAUGE_CAP,
  type Gauge,
  type OverviewPart,
  type ReleasePart,
  type Sample,
} from "../../server/status-parts";
import { countRows } from "./count-rows";
import { deliveriesEach } from "./for-each/row-sql";

/** The Subscriptions view lists them all. */
const LATEST_PAUSED = 50;

/** It has the condition of a partial index, which holds the planner to it. */
function undelivered(sql: Queryable, state: string, days: number): Fragment {
  return sql`
    select from signalbox.delivery d
    where state <> 'delivered' and state = ${state} and due_at > now() - ${days}::int * interval '1 day'`;
}

export async function gauges(sql: Queryable): Promise<Gauge[]> {
  const samples: Sample[] = [];
  for (const state of ["pending", "failed", "missed"]) {
    const { count } = await countRows(sql, sql`${undelivered(sql, state, 1)} order by due_at`, GAUGE_CAP);
    samples.push([{ state }, count]);
  }
  const help = "Deliveries due in the last day that have not arrived.";
  return [{ name: "deliveries_undelivered", help, samples }];
}

export async function overview(sql: Queryable): Promise<OverviewPart> {
  const subscribed = sql`exists (select from signalbox.subscription where id = d.subscription_id)`;
  const curable = (state: string): Promise<Count> =>
    countRows(sql, sql`${undelivered(sql, state, 7)} and ${subscribed}`, COUNT_CAP);
  const paused = await orm(sql)
    .select({ name: s.name, id: s.id, by: s.pausedBy, since: s.pausedAt })
    .from(s)
    .where(and(isNull(s.nextDueAt), isNotNull(s.pausedAt)))
    .orderBy(desc(s.pausedAt))
    .limit(LATEST_PAUSED);
  return {
    switchedOff: paused.map((each) => ({ kind: "subscription", state: "paused", ...each })),
    counts: { failedDeliveries: await curable("failed"), missedDeliveries: await curable("missed") },
  };
}

export const release: ReleasePart = {
  async preview(sql) {
    const count = (rows: Fragment): Promise<Count> => countRows(sql, rows, COUNT_CAP);
    const deliveries = await count(sql`
      select from signalbox.delivery d, generate_series(1, case when d.listing and d.row_values is null
        then coalesce((select ${deliveriesEach(sql)} from signalbox.subscription where id = d.subscription_id), 1) else 1 end)
      where state = 'pending'`);
    const subscriptions = await count(sql`select from signalbox.subscription where next_due_at <= now()`);
    const some = ({ count, capped }: Count, noun: string): string => counted(count, noun, capped);
    const resent = `Deliveries that were under way go to their real recipients, who may have had them already: ${some(deliveries, "report")}.`;
    const caughtUp = ` What has fallen due for ${some(subscriptions, "subscription")} is caught up, as its catchUp says.`;
    const resumed = `Subscriptions and schedules run again, to their real recipients.${subscriptions.count > 0 ? caughtUp : ""}`;
    return {
      counts: { deliveries, subscriptions },
      effects: deliveries.count > 0 ? [resent, resumed] : [resumed],
    };
  },
  // The original tells the owners of its own failures.
  async forgetOriginal(tx) {
    await tx`update signalbox.owner_news set told = true where not told`;
    await tx`delete from signalbox.owner_note`;
  },
};
