import type { Queryable } from "../../db/connection";
import { occurrencesOf, type Schedule } from "../model/cron";
import type { SubscriptionInput } from "../model/subscription";
import { upsertSubscription } from "../subscriptions/save-subscription";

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

/** Run at each start, since the receiver's port is a new one. */
export async function saveSubscriptions(tx: Queryable, webUrl: string): Promise<void> {
  await skipDowntime(tx);
  for (const subscription of subscriptions(webUrl)) await upsertSubscription(tx, subscription, ACTOR);
}
