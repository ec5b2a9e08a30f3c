// @module-tag slow
import { expect, test } from "vitest";
import { createTestDatabase } from "../../testing/database";
import { createInbox } from "../outside/inbox";
import { startWebServer } from "../outside/web-server";
import { mondayMorning, removeBranchReports } from "./monday-morning";

test("Monday 08:30 brings 800 of 20,000 subscriptions due in one second, and leaves none to the next start", async ({
  onTestFinished,
}) => {
  const inbox = createInbox();
  const [{ sql, drop }, web] = await Promise.all([createTestDatabase(), startWebServer(inbox)]);
  onTestFinished(async () => void (await Promise.all([drop(), web.stop()])));
  const context = { sql, web, inbox, actor: "test", audit: async () => {} };

  await mondayMorning.start(context);
  expect(await mondayMorning.status(context)).toBe("Answering 403");
  const [{ cron }] = await sql`select cron from signalbox.subscription order by name limit 1`;
  expect(
    await sql`
    select count(*)::integer as total, (count(*) filter (where cron = ${cron}))::integer as together,
           (count(*) filter (where cron = ${cron} and starts_with(target, ${web.url})))::integer as webhooks
    from signalbox.subscription`,
  ).toMatchObject([{ total: 20_000, together: 800, webhooks: 640 }]);

  await removeBranchReports(sql);
  expect(await sql`select from signalbox.subscription`).toHaveLength(0);
});
