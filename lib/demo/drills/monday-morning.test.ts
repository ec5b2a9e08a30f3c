// @module-tag slow
import { expect, test } from "vitest";
import { updateSubscription } from "../../features/subscriptions/saving/save-subscription";
import { createTestDatabase } from "../../test-support/database";
import { Inbox } from "../outside/inbox";
import { startWebServer } from "../outside/web-server";
import { mondayMorning, removeBranchReports } from "./monday-morning";

test("Monday 08:30 brings 800 of 20,000 subscriptions due in one second, and neither a second run nor a restart undoes an edit", async ({
  onTestFinished,
}) => {
  const inbox = new Inbox();
  const told: string[] = [];
  const [{ sql, drop }, web] = await Promise.all([createTestDatabase(), startWebServer(inbox)]);
  onTestFinished(async () => void (await Promise.all([drop(), web.stop()])));
  const context = { sql, web, inbox, actor: "test", audit: async () => {}, tell: (text) => told.push(text) };

  await mondayMorning.start(context);
  expect(await mondayMorning.status(context)).toBe("Answering 403");
  const [{ cron }] = await sql`select cron from signalbox.subscription order by name limit 1`;
  expect(
    await sql`
    select count(*)::integer as total, (count(*) filter (where cron = ${cron}))::integer as together,
           (count(*) filter (where cron = ${cron} and starts_with(target, ${web.url})))::integer as webhooks
    from signalbox.subscription`,
  ).toMatchObject([{ total: 20_000, together: 800, webhooks: 640 }]);

  const [first, second] = await sql`select id from signalbox.subscription order by name limit 2`;
  await updateSubscription(sql, first.id, { cron: "0 9 * * *" }, "ana");
  await updateSubscription(sql, second.id, { spread: 300_000 }, "ana");
  await mondayMorning.start(context);
  expect(told).toEqual(["It has left 1 edited report alone."]);
  for (let restart = 0; restart < 2; restart++) await removeBranchReports(sql);
  expect(await sql`select id, cron from signalbox.subscription`).toEqual([
    { id: first.id, cron: "0 9 * * *" },
  ]);
});
