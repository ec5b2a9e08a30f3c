import { eq, lt, sql as raw } from "drizzle-orm";
import type { Queryable } from "../../db/connection";
import { orm } from "../../db/orm";
import { subscription as s } from "../../db/schema/subscriptions";
import { databaseTime, readTiming, updateSubscription, upsertSubscription } from "../features/subscriptions";
import { occurrencesOf } from "../features/subscriptions/model/cron/cron";
import type { SubscriptionInput } from "../features/subscriptions/model/input";

const ACTOR = "demo";

export const FINANCE_PATH = "/hooks/finance";

export function financeFeed(webUrl: string): SubscriptionInput {
  return {
    name: "SLA figures for Finance",
    cron: "*/20 * * * * *",
    task: "sla-report",
    destination: { type: "webhook", url: webUrl + FINANCE_PATH },
  };
}

function subscriptions(webUrl: string): SubscriptionInput[] {
  return [
    financeFeed(webUrl),
    {
      name: "Backlog for the wallboard",
      cron: "* * * * *",
      task: "backlog-report",
      destination: { type: "webhook", url: `${webUrl}/hooks/wallboard` },
    },
    {
      name: "Network team's backlog",
      cron: "*/2 * * * *",
      task: "backlog-report",
      params: { team: "Network" },
      destination: { type: "email", to: "network@desk.example", subject: "Open incidents at {time}" },
    },
    {
      name: "Backlog export",
      cron: "*/5 * * * *",
      task: "backlog-report",
      destination: { type: "file", path: "backlog.csv" },
    },
    {
      name: "Weekly SLA review",
      cron: "30 8 * * MON",
      timezone: "Europe/London",
      task: "sla-report",
      destination: { type: "email", to: "service-managers@desk.example", subject: "SLA review, {date}" },
    },
  ];
}

/** The time that the demo was off is no outage, and would otherwise leave thousands of missed deliveries. */
async function skipDowntime(tx: Queryable): Promise<void> {
  const [db, now] = [orm(tx), await databaseTime(tx)];
  for (const overdue of await db.select().from(s).where(lt(s.nextDueAt, now)).for("update")) {
    const nextDueAt = occurrencesOf(await readTiming(tx, overdue))(now);
    await db.update(s).set({ nextDueAt }).where(eq(s.id, overdue.id));
  }
}

/** Where the receiver was at the last start. A demo from before that was noted shows it in its own webhooks. */
async function lastReceiver(tx: Queryable): Promise<string | undefined> {
  await tx`create table if not exists public.demo_receiver (url text primary key)`;
  const names = subscriptions("").map(({ name }) => name);
  const [last] = await tx<{ url: string }[]>`
    select url from public.demo_receiver
    union all
    (select coalesce(substring(target from '^(http://127\\.0\\.0\\.1:\\d+)/hooks/(?:finance|wallboard)$'), '')
     from signalbox.subscription where name = any(${names}::text[]) order by 1 desc)
    limit 1`;
  return last?.url;
}

/** The receiver's port is a new one at each start. Webhooks that point elsewhere are left alone. */
async function followReceiver(tx: Queryable, lastUrl: string, webUrl: string): Promise<void> {
  const rows = await orm(tx)
    .select({ id: s.id, destination: s.destination })
    .from(s)
    .where(raw`starts_with(${s.target}, ${`${lastUrl}/`}::text)`);
  for (const { id, destination } of rows) {
    if (destination?.type !== "webhook") continue;
    const url = webUrl + destination.url.slice(lastUrl.length);
    await updateSubscription(tx, id, { destination: { type: "webhook", url } }, ACTOR);
  }
}

/** Run at each start. Only the first makes the subscriptions, so that an operator's edits and deletions stay. */
export async function saveSubscriptions(tx: Queryable, webUrl: string): Promise<void> {
  await skipDowntime(tx);
  const lastUrl = await lastReceiver(tx);
  if (lastUrl !== undefined) await followReceiver(tx, lastUrl, webUrl);
  else for (const subscription of subscriptions(webUrl)) await upsertSubscription(tx, subscription, ACTOR);
  await tx`delete from public.demo_receiver`;
  await tx`insert into public.demo_receiver values (${webUrl})`;
}
