import type { Queryable } from "../../db/connection";
import { updateSubscription, upsertSubscription } from "../features/subscriptions";
import { occurrencesOf, type Schedule } from "../features/subscriptions/model/cron/cron";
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
  const overdue = await tx<(Schedule & { id: string; now: Date })[]>`
    select id, cron, timezone, now() from signalbox.subscription where next_due_at < now() for update`;
  for (const { id, now, ...schedule } of overdue) {
    await tx`update signalbox.subscription set next_due_at = ${occurrencesOf(schedule)(now)} where id = ${id}`;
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
  const hooks = await tx<{ id: string; url: string }[]>`
    select id, target as url from signalbox.subscription
    where destination ->> 'type' = 'webhook' and starts_with(target, ${`${lastUrl}/`}::text)`;
  for (const { id, url } of hooks) {
    await updateSubscription(
      tx,
      id,
      { destination: { type: "webhook", url: webUrl + url.slice(lastUrl.length) } },
      ACTOR,
    );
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
